; SPDX-License-Identifier: GPL-2.0
; RUN: %opt -passes=popcorn-facts,popcorn-unwinding %s | FileCheck %s --implicit-check-not=tail.resume --implicit-check-not=plain.resume

; CHECK: constant i32 {{.*}} @polls.resume {{.*}} section ".rodata.popcorn_resumes"
; CHECK: constant i32 {{.*}} @calls.resume {{.*}} section ".rodata.popcorn_resumes"
declare void @__popcorn_point(i8)

; CHECK-LABEL: define i32 @plain(
; CHECK-NEXT: ret i32 %n
define i32 @plain(i32 %n) {
  ret i32 %n
}

; CHECK-LABEL: define i32 @polls(i32 %n)
; CHECK-NEXT: %poll = load volatile i8, ptr addrspace(257) inttoptr (i64 -8 to
; CHECK-NEXT: and i8 %poll, 2
; Site 1, and two words.
; CHECK: store volatile i32 131073,
; CHECK: store volatile i32 %n,
; CHECK: ret i32 poison
define noundef i32 @polls(i32 returned %n) {
  call void @__popcorn_point(i8 2)
  ret i32 %n
}

; CHECK-LABEL: define i32 @tail(
; CHECK-NEXT: call i32 @polls(
; CHECK-NEXT: ret i32
define i32 @tail(i32 %n) {
  %result = call i32 @polls(i32 %n)
  ret i32 %result
}

; %base is live at both sites, and is stored by one block. %field is not stored.
; CHECK-LABEL: define i32 @calls(
; CHECK: %first = call i32 @tail(i32 %dead)
; CHECK-NEXT: %unwinding = load volatile i8, ptr addrspace(257) inttoptr (i64 8 to
; CHECK-NOT: store volatile ptr %
; CHECK: store volatile i32 %first,
; CHECK: save.shared:
; CHECK: store volatile ptr %base,
define i32 @calls(ptr %base, i32 %dead) {
  %field = getelementptr i8, ptr %base, i64 100
  %first = call i32 @tail(i32 %dead)
  %second = call i32 %base()
  %sum = add i32 %first, %second
  store i32 %sum, ptr %field
  %last = call i32 @plain(i32 %sum)
  ret i32 %last
}

; CHECK-LABEL: define internal void @polls.resume(ptr %saved)
; CHECK: icmp ult i32 {{.*}}, 1
; CHECK: store i32 {{.*}}, ptr addrspace(257) inttoptr (i64 80 to
; CHECK: call void @__popcorn_bad_site()

; CHECK-LABEL: define internal void @calls.resume(ptr %saved)
; CHECK: icmp ult i32 {{.*}}, 2
; CHECK: %result = load i32, ptr addrspace(257) inttoptr (i64 80 to
