; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-close,globaldce %s | FileCheck %s --implicit-check-not=target-cpu --implicit-check-not=dummy

; CHECK: @tentative = hidden global i32 0
; CHECK: @other_name = hidden alias void (), ptr @helper
@tentative = common global i32 0
@other_name = weak alias void (), ptr @helper
@overridden = weak alias void (), ptr @dummy

define internal void @dummy() {
  ret void
}

; CHECK: define hidden void @helper()
define weak void @helper() "target-cpu"="generic" {
  ret void
}

; CHECK-LABEL: define hidden void @user()
; CHECK-NEXT: call void @helper()
; CHECK-NEXT: call void @overridden()
; CHECK: declare hidden void @overridden()
define void @user() {
  call void @other_name()
  call void @overridden()
  ret void
}
