; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-setjmp %s | FileCheck %s

declare i32 @sigsetjmp(ptr, i32) returns_twice

; CHECK-LABEL: @catcher(
; CHECK: getelementptr i8, ptr {{.*}}, i64 -16
; CHECK: %anchor = load volatile ptr
; CHECK: call i32 @__popcorn_land(ptr %landing, ptr %anchor)
; CHECK: store volatile i32 %kept,
; CHECK-NEXT: call void @__popcorn_setjmp(ptr %buffer, ptr %anchor, i32 1, i32 7)
; CHECK: after.setjmp:
; CHECK-DAG: phi i32 {{.*}}[ %kept, %entry ]
; CHECK-DAG: phi i32 {{.*}}[ 0, %entry ]
; CHECK: call void @__popcorn_leave(ptr %anchor)
; CHECK: switch i32 %site, label %fatal [
; CHECK-NEXT: i32 1, label %jumped
define i32 @catcher(ptr %buffer, i32 %kept) {
entry:
  %value = call i32 @sigsetjmp(ptr %buffer, i32 7)
  %sum = add i32 %value, %kept
  ret i32 %sum
}
