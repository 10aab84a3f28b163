; SPDX-License-Identifier: GPL-2.0
; RUN: split-file %s %t
; RUN: %opt -passes=popcorn-check %t/barrier.ll | FileCheck %s --check-prefix=BARRIER
; RUN: not %opt -passes=popcorn-check %t/assembly.ll 2>&1 | FileCheck %s --check-prefix=ASM
; RUN: not %opt -passes=popcorn-check %t/register.ll 2>&1 | FileCheck %s --check-prefix=ASM
; RUN: not %opt -passes=popcorn-check %t/intrinsic.ll 2>&1 | FileCheck %s --check-prefix=INTRINSIC

; BARRIER: call void asm sideeffect ""
; ASM: error: inline assembly cannot be the same on both ISAs; write it in portable C
; INTRINSIC: function f {{.*}} the intrinsic llvm.aarch64.isb cannot be the same

;--- barrier.ll
define void @f(ptr %p) {
  call void asm sideeffect "", "r,~{memory}"(ptr %p)
  ret void
}
;--- assembly.ll
define void @f() {
  call void asm sideeffect "nop", ""()
  ret void
}
;--- register.ll
define void @f(ptr %p) {
  call void asm sideeffect "", "{x0}"(ptr %p)
  ret void
}
;--- intrinsic.ll
define void @f() {
  call void @llvm.aarch64.isb(i32 15)
  ret void
}
