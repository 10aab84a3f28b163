; SPDX-License-Identifier: GPL-2.0
; RUN: split-file %s %t
; RUN: %opt -passes=popcorn-facts %t/whole.ll | FileCheck %s --implicit-check-not=unused
; RUN: not %opt -passes=popcorn-facts %t/partial.ll 2>&1 | FileCheck %s --check-prefix=PARTIAL

; CHECK: define void @leaf(ptr %p) {
; CHECK: define internal void @taken() #[[TAKEN:[0-9]+]]
; CHECK: define void @in_libc() #[[LIBC:[0-9]+]]
; CHECK-NEXT: call void @leaf(ptr null)
; CHECK: attributes #[[TAKEN]] = { "popcorn-entry" "popcorn-taken" "popcorn-unwinds" }
; CHECK: attributes #[[LIBC]] = { "popcorn-libc" "popcorn-unwinds" }
; PARTIAL: undefined reference to 'missing' in 'user'

;--- whole.ll
@pointer = global ptr @taken
declare extern_weak void @optional()
declare void @unused_too()
define void @leaf(ptr %p) {
  ret void
}
define internal void @taken() {
  ret void
}
define internal void @unused() {
  call void @unused_too()
  ret void
}
define void @in_libc() "popcorn-libc" {
  call void @leaf(ptr @optional)
  call void @taken()
  ret void
}
;--- partial.ll
declare void @missing()
define void @user() {
  call void @missing()
  ret void
}
