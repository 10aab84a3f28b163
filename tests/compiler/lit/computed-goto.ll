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

; A constant table's index stands for the label, which may be in it twice.
; CHECK-LABEL: @interpret
; CHECK: switch i64 %opcode, label %no.label [
; CHECK-NEXT: i64 0, label %stop
; CHECK-NEXT: i64 1, label %add
; CHECK-NEXT: i64 3, label %add
; CHECK-NEXT: ]
; CHECK: phi i32 [ 1, %entry ], [ 1, %entry ]{{$}}
@table = constant [4 x ptr] [ptr blockaddress(@interpret, %stop),
  ptr blockaddress(@interpret, %add), ptr null, ptr blockaddress(@interpret, %add)]
define i32 @interpret(i64 %opcode) {
entry:
  %slot = getelementptr [4 x ptr], ptr @table, i64 0, i64 %opcode
  %target = load ptr, ptr %slot
  indirectbr ptr %target, [label %add, label %stop]
add:
  %value = phi i32 [ 1, %entry ]
  ret i32 %value
stop:
  ret i32 2
}

; A table that may change is read.
; CHECK-LABEL: @patched
; CHECK: switch i64 %label,
@changing = global [1 x ptr] [ptr blockaddress(@patched, %stop)]
define void @patched(i64 %opcode) {
  %slot = getelementptr ptr, ptr @changing, i64 %opcode
  %target = load ptr, ptr %slot
  indirectbr ptr %target, [label %stop]
stop:
  ret void
}
