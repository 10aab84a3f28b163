// SPDX-License-Identifier: GPL-2.0
//
// The address of a label differs between the ISAs, and between a function and
// its resume clone. So labels become numbers, from 1.
//
//   indirectbr ptr %target, [label %a, label %b]
// becomes
//   %label = ptrtoint ptr %target to i64
//   switch i64 %label, label %no.label [i64 1, label %a  i64 2, label %b]

#include "Passes.h"
#include "Runtime.h"

using namespace llvm;

static void lowerFunction(Function &F) {
  LLVMContext &C = F.getContext();
  DenseMap<BasicBlock *, ConstantInt *> Numbers;
  for (BasicBlock &Block : F) {
    BlockAddress *Address = BlockAddress::lookup(&Block);
    if (!Address)
      continue;
    auto *Number = ConstantInt::get(Type::getInt64Ty(C), Numbers.size() + 1);
    Numbers[&Block] = Number;
    Address->replaceAllUsesWith(
        ConstantExpr::getIntToPtr(Number, Address->getType()));
    Address->destroyConstant();
  }

  for (BasicBlock &Block : F) {
    auto *Branch = dyn_cast<IndirectBrInst>(Block.getTerminator());
    if (!Branch)
      continue;
    auto *Nowhere = BasicBlock::Create(C, "no.label", &F);
    IRBuilder<>(Nowhere).CreateUnreachable();
    IRBuilder<> B(Branch);
    SwitchInst *Switch = B.CreateSwitch(
        B.CreatePtrToInt(Branch->getAddress(), B.getInt64Ty(), "label"),
        Nowhere);
    SmallPtrSet<BasicBlock *, 32> Seen;
    for (BasicBlock *Target : successors(Branch)) {
      ConstantInt *Number = Numbers.lookup(Target);
      if (Number && Seen.insert(Target).second)
        Switch->addCase(Number, Target);
      else
        Target->removePredecessor(&Block, /*KeepOneInputPHIs=*/true);
    }
    Branch->eraseFromParent();
  }
}

void popcorn::lowerComputedGoto(Module &M) {
  for (Function &F : M)
    lowerFunction(F);
}
