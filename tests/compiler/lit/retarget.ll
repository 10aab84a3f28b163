; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-aarch64 %s | FileCheck %s --check-prefix=ARM --implicit-check-not=swiftcc
; RUN: %opt -passes=popcorn-x86-64 %s | FileCheck %s --check-prefix=X86

; ARM-LABEL: @state(
; ARM-NEXT: [[STATE:%.*]] = call ptr @llvm.thread.pointer()
; ARM-NEXT: [[FIELD:%.*]] = getelementptr i8, ptr [[STATE]], i64 8
; ARM-NEXT: store volatile i8 1, ptr [[FIELD]]
; ARM-NEXT: call void asm sideeffect "udf #0"
; X86-LABEL: @state(
; X86-NEXT: store volatile i8 1, ptr addrspace(257)
; X86-NEXT: call void @llvm.trap()
define void @state() {
  store volatile i8 1, ptr addrspace(257) inttoptr (i64 8 to ptr addrspace(257))
  call void @llvm.trap()
  unreachable
}

; X86: define dso_local swiftcc { [3 x double] } @three(
; X86-NEXT: call swiftcc { [3 x double] } %next()
; X86-NEXT: call { double, double } %next()
define { [3 x double] } @three(ptr %next) {
  %result = call { [3 x double] } %next()
  call { double, double } %next()
  ret { [3 x double] } %result
}
