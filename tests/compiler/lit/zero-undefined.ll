; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-zero-undefined %s | FileCheck %s

declare void @take(i64, [2 x i64])

; CHECK: call void @take(i64 0, [2 x i64] [i64 1, i64 0])
define void @give() {
  call void @take(i64 undef, [2 x i64] [i64 1, i64 poison])
  ret void
}
