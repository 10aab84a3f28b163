; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-nan-branches %s | FileCheck %s

; CHECK-LABEL: @pair(
; CHECK: [[LANES:%.*]] = fcmp uno <2 x double> %a, %b
; CHECK-NEXT: [[ANY:%.*]] = call i1 @llvm.vector.reduce.or.v2i1(<2 x i1> [[LANES]])
; CHECK-NEXT: br i1 [[ANY]], label %with.nan
; CHECK: with.nan:
; CHECK-COUNT-2: select
; CHECK-COUNT-2: phi <2 x double>
define void @pair(<2 x double> %v, ptr %p) {
  %a = fadd <2 x double> %v, %v
  %b = fmul <2 x double> %v, %v
  %a.nan = fcmp uno <2 x double> %a, zeroinitializer
  %b.number = fcmp ord <2 x double> %b, zeroinitializer
  %x = select <2 x i1> %a.nan, <2 x double> splat (double 0x7FF8000000000000), <2 x double> %a
  %y = select <2 x i1> %b.number, <2 x double> %b, <2 x double> splat (double 0x7FF8000000000000)
  store volatile <2 x double> %x, ptr %p
  store volatile <2 x double> %y, ptr %p
  ret void
}

; CHECK-LABEL: @another_select(
; CHECK-NOT: br
; CHECK: ret double
define double @another_select(double %a, double %b) {
  %nan = fcmp uno double %a, 0.0
  %x = select i1 %nan, double 0x7FF8000000000000, double %b
  ret double %x
}
