; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-data-stack %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not=sspstrong

declare void @use(ptr)

; The scalar is below the array, and the canary above it.
; CHECK-LABEL: @protected(
; CHECK: %frame = getelementptr i8, ptr %top, i64 -32
; CHECK: store volatile ptr %frame, ptr addrspace(257) inttoptr (i64 24 to
; CHECK: getelementptr i8, ptr %frame, i64 24
; CHECK: %array{{.*}} = getelementptr i8, ptr %frame, i64 4
; CHECK: %scalar{{.*}} = getelementptr i8, ptr %frame, i64 0
; CHECK: %canary = load volatile i64
; CHECK: [[TOP:%.*]] = getelementptr i8, ptr %frame, i64 32
; CHECK: store volatile ptr [[TOP]], ptr addrspace(257) inttoptr (i64 24 to
; CHECK: call void @__popcorn_stack_smashed()
define void @protected() sspstrong {
  %array = alloca [20 x i8], align 1
  %scalar = alloca i32
  call void @use(ptr %array)
  call void @use(ptr %scalar)
  ret void
}

; CHECK-LABEL: @shared(
; CHECK-NOT: __popcorn_probe
; CHECK: %frame = getelementptr i8, ptr %top, i64 -4000
define void @shared() {
  %first = alloca [4000 x i8]
  %second = alloca [4000 x i8]
  call void @llvm.lifetime.start.p0(i64 4000, ptr %first)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(i64 4000, ptr %first)
  call void @llvm.lifetime.start.p0(i64 4000, ptr %second)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(i64 4000, ptr %second)
  ret void
}

; CHECK-LABEL: @dynamic(
; CHECK: call void @__popcorn_probe(
; CHECK: call ptr @llvm.ptrmask.p0.i64({{.*}}, i64 -64)
define void @dynamic(i64 %count) {
  %array = alloca i32, i64 %count, align 64
  call void @use(ptr %array)
  ret void
}
