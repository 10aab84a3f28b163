; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-computed-goto %s | FileCheck %s

; CHECK: @labels = global [2 x ptr] [ptr inttoptr (i64 1 to ptr), ptr inttoptr (i64 2 to ptr)]
@labels = global [2 x ptr] [ptr blockaddress(@jump, %a), ptr blockaddress(@jump, %b)]

; CHECK: %label = ptrtoint ptr %target to i64
; CHECK-NEXT: switch i64 %label, label %no.label [
; CHECK-NEXT: i64 1, label %a
; CHECK-NEXT: i64 2, label %b
; CHECK-NEXT: ]
define i32 @jump(ptr %target) {
entry:
  indirectbr ptr %target, [label %a, label %b, label %a]
a:
  %value = phi i32 [ 1, %entry ], [ 1, %entry ]
  ret i32 %value
b:
  ret i32 2
}
