; SPDX-License-Identifier: GPL-2.0
; RUN: split-file %s %t
; RUN: %opt -passes=popcorn-close %t/whole.ll | FileCheck %s --implicit-check-not=unused --implicit-check-not=other_name --implicit-check-not=target-cpu
; RUN: not %opt -passes=popcorn-close %t/partial.ll 2>&1 | FileCheck %s --check-prefix=PARTIAL

; CHECK: @listed = internal global i32 1, section "list"
; CHECK: define internal void @helper(
; CHECK: define dso_local void @__popcorn_main()
; CHECK-NEXT: call void @helper(ptr null)
; PARTIAL: undefined reference to 'missing' in '__popcorn_main'

;--- whole.ll
@listed = global i32 1, section "list"
@other_name = alias void (ptr), ptr @helper
declare extern_weak void @optional()
declare void @missing()
define void @helper(ptr %p) "target-cpu"="generic" {
  ret void
}
define void @unused() {
  call void @missing()
  ret void
}
define void @__popcorn_main() {
  call void @other_name(ptr @optional)
  ret void
}
;--- partial.ll
declare void @missing()
define void @__popcorn_main() {
  call void @missing()
  ret void
}
