; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-math-calls %s | FileCheck %s

; CHECK-LABEL: @calls(
; CHECK: %min = call double @fmin(double %x, double %x)
; CHECK: %rest = call float @fmodf(float %f, float %f)
; CHECK: %long = call fp128 @sqrtl(fp128 %l)
; CHECK: %root = call double @llvm.sqrt.f64(double %x)
; CHECK-COUNT-2: call double @floor(
define void @calls(float %f, double %x, fp128 %l, <2 x double> %v) {
  %min = call double @llvm.minnum.f64(double %x, double %x)
  %rest = frem float %f, %f
  %long = call fp128 @llvm.sqrt.f128(fp128 %l)
  %root = call double @llvm.sqrt.f64(double %x)
  %floors = call <2 x double> @llvm.floor.v2f64(<2 x double> %v)
  ret void
}

; CHECK-LABEL: @unfused(
; CHECK-NEXT: [[PRODUCT:%.*]] = fmul double %x, %x
; CHECK-NEXT: %fused = fadd double [[PRODUCT]], %x
; CHECK-NEXT: %sum = fadd double %fused, %x
define double @unfused(double %x) {
  %fused = call double @llvm.fmuladd.f64(double %x, double %x, double %x)
  %sum = fadd fast double %fused, %x
  ret double %sum
}

; CHECK-LABEL: @atomic(
; CHECK: fadd double
; CHECK: cmpxchg ptr %p, i64
define void @atomic(ptr %p) {
  atomicrmw fadd ptr %p, double 1.0 seq_cst
  ret void
}
