; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-variadics %s | FileCheck %s

; CHECK-LABEL: define void @callee(i32 %count, ptr %varargs)
; CHECK: call void @llvm.memset.p0.i64(ptr align 8 %list, i8 0, i64 32
; CHECK-NEXT: store ptr %varargs, ptr %list
; CHECK-NEXT: ret void
define void @callee(i32 %count, ...) {
  %list = alloca [32 x i8]
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_end.p0(ptr %list)
  ret void
}

; CHECK-LABEL: @caller(
; CHECK: %varargs = alloca [48 x i8], align 16
; CHECK: [[FIRST:%.*]] = getelementptr i8, ptr %varargs, i64 0
; CHECK-NEXT: store i64 7, ptr [[FIRST]]
; CHECK-NEXT: [[SECOND:%.*]] = getelementptr i8, ptr %varargs, i64 16
; CHECK-NEXT: store fp128 %long, ptr [[SECOND]]
; CHECK: call void @llvm.memset.p0.i64({{.*}}, i8 0, i64 16
; CHECK-NEXT: call void @callee(i32 2, ptr %varargs)
; CHECK: call void @callee(i32 0, ptr @no.varargs)
define void @caller(fp128 %long) {
  call void (i32, ...) @callee(i32 2, i32 7, fp128 %long)
  call void (i32, ...) @callee(i32 0)
  ret void
}

; CHECK-LABEL: @without_prototype(
; CHECK: call void @callee(i32 1, ptr %varargs)
define void @without_prototype() {
  call void @callee(i32 1, i64 5)
  ret void
}
