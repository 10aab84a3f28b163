; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-nans %s | FileCheck %s

; CHECK-LABEL: @chain(
; CHECK-NEXT: fdiv
; CHECK-NEXT: fadd
; CHECK-NEXT: %nan = fcmp uno double %sum, %sum
; CHECK-NEXT: %exact = select i1 %nan, double 0x7FF8000000000000, double %sum
; CHECK-NEXT: %negated = fneg double %exact
; CHECK-NEXT: ret double %negated
define double @chain(double %a, double %b) {
  %quotient = fdiv double %a, %b
  %sum = fadd double %quotient, %b
  %negated = fneg double %sum
  ret double %negated
}

; CHECK-LABEL: @only_compared(
; CHECK-NOT: select
define i1 @only_compared(double %a) {
  %square = fmul double %a, %a
  %less = fcmp olt double %square, %a
  ret i1 %less
}

; A NaN that arrives in %a must keep its bits.
; CHECK-LABEL: @mixed(
; CHECK: %either = select i1 %which, double %exact, double %a
; CHECK-NEXT: ret double %either
define double @mixed(i1 %which, double %a) {
  %square = fmul double %a, %a
  %either = select i1 %which, double %square, double %a
  ret double %either
}

; CHECK-LABEL: @sum(
; CHECK-NOT: fcmp uno
; CHECK: {{^}}exit:
; CHECK: fcmp uno
define double @sum(double %a, double %step) {
entry:
  br label %loop
loop:
  %total = phi double [ %a, %entry ], [ %next, %loop ]
  %next = fadd double %total, %step
  %more = fcmp olt double %next, 100.0
  br i1 %more, label %loop, label %exit
exit:
  ret double %next
}
