; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-facts,popcorn-thread-locals %s | FileCheck %s --implicit-check-not=thread_local

; CHECK: @__popcorn_tls.0 = hidden constant i32 5
@zero = thread_local global i64 0, align 64
@five = thread_local global i32 5, align 4

; CHECK-LABEL: @address(
; CHECK-NEXT: %tls = load ptr, ptr addrspace(257) inttoptr (i64 32 to
; CHECK-NEXT: [[ADDRESS:%.*]] = getelementptr i8, ptr %tls, i64 64
; CHECK-NEXT: ret ptr [[ADDRESS]]
define ptr @address() {
  %p = call ptr @llvm.threadlocal.address.p0(ptr @zero)
  ret ptr %p
}
