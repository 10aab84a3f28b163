; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-sections %s | FileCheck %s

; CHECK: @text = internal constant [2 x i8] c"a\00", section ".rodata.neutral"
; CHECK: @pointer = constant ptr @taken, section ".data.rel.ro.neutral", align 8
; CHECK: @one = global i32 1, section ".data.neutral", align 4
; CHECK: @large = global [64 x i8] zeroinitializer, section ".bss.neutral", align 16
; CHECK: @own = global i32 1, section "own", align 4
; CHECK: @disguised = global i32 1, section ".data.neutral"
@text = private unnamed_addr constant [2 x i8] c"a\00"
@pointer = constant ptr @taken
@one = global i32 1
@large = global [64 x i8] zeroinitializer
@own = global i32 1, section "own"
@disguised = global i32 1, section ".data.own"

; CHECK: define void @called() {
define void @called() {
  ret void
}

; CHECK: define void @taken() section ".text.aligned.0" {
define void @taken() {
  call void @called()
  ret void
}
