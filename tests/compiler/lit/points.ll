; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-facts,popcorn-points %s | FileCheck %s --implicit-check-not='call void @__popcorn'
; RUN: %opt -passes=popcorn-no-points %s | FileCheck %s --check-prefix=NONE --implicit-check-not=__popcorn

; NONE: define void @in_libc()
declare void @__popcorn_syscall_point()

; CHECK-LABEL: @in_libc(
; CHECK-NEXT: call void @__popcorn_point(i8 4)
define void @in_libc() "popcorn-libc" {
  call void @__popcorn_syscall_point()
  ret void
}

; CHECK-LABEL: @leaf(
define i32 @leaf(i32 %n) {
  ret i32 %n
}

; CHECK-LABEL: @chase(
; CHECK: call void @__popcorn_point(i8 1)
; CHECK: %node = phi
; CHECK-NEXT: call void @__popcorn_point(i8 2)
define void @chase(ptr %first) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %first, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %node
  %end = icmp eq ptr %next, null
  br i1 %end, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @sweep(
; CHECK: call void @__popcorn_point(i8 1)
define void @sweep(ptr %text) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %text, %entry ], [ %next, %loop ]
  %byte = load i8, ptr %at
  %next = getelementptr i8, ptr %at, i64 1
  %end = icmp eq i8 %byte, 0
  br i1 %end, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @meets_point_in_callee(
; CHECK: call void @__popcorn_point(i8 1)
define void @meets_point_in_callee(ptr %p) {
entry:
  br label %loop
loop:
  call void @chase(ptr %p)
  br label %loop
}

; CHECK-LABEL: @irreducible(
; CHECK: call void @__popcorn_point(i8 1)
; CHECK: call void @__popcorn_point(i8 2)
define void @irreducible(i1 %which) {
entry:
  br i1 %which, label %a, label %b
a:
  br label %b
b:
  br label %a
}

; CHECK-LABEL: @memset(
define void @memset() {
entry:
  br label %loop
loop:
  br label %loop
}
