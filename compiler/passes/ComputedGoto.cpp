// SPDX-License-Identifier: GPL-2.0
//
// The address of a label differs between the ISAs, and between a function and
// its resume clone. So labels become numbers, from 1.
//
//   indirectbr ptr %target, [label %a, label %b]
// becomes
//   %label = ptrtoint ptr %target to i64
//   switch i64 %label, label %no.label [i64 1, label %a  i64 2, label %b]
//
// An interpreter takes the target from a constant table. The switch is then on
// the table's index, or every jump would look in two tables.

#include "Passes.h"
#include "Runtime.h"

using namespace llvm;

/// If \p Address is an entry of a constant table of addresses: that table, and
/// the index.
static std::pair<ConstantArray *, Value *> tableEntry(Value *Address) {
  auto *Load = dyn_cast<LoadInst>(Address);
  auto *Entry = Load && Load->isSimple()
                    ? dyn_cast<GetElementPtrInst>(Load->getPointerOperand())
                    : nullptr;
  auto *Table =
      Entry ? dyn_cast<GlobalVariable>(Entry->getPointerOperand()) : nullptr;
  if (!Table || !Table->isConstant() || !Table->hasDefinitiveInitializer())
    return {};
  auto *Targets = dyn_cast<ConstantArray>(Table->getInitializer());
  if (!Targets || !Targets->getType()->getElementType()->isPointerTy())
    return {};

  Type *Indexed = Entry->getSourceElementType();
  auto *First = dyn_cast<Constant>(Entry->getOperand(1));
  bool AsPointer = Indexed->isPointerTy() && Entry->getNumIndices() == 1;
  bool AsArray = Indexed == Targets->getType() && Entry->getNumIndices() == 2 &&
                 First && First->isNullValue();
  Value *Index = Entry->getOperand(Entry->getNumIndices());
  if (!(AsPointer || AsArray) || !Index->getType()->isIntegerTy(64))
    return {};
  return {Targets, Index};
}

/// What \p Branch is to switch on, and the values that lead to each label.
static std::pair<Value *, SmallVector<std::pair<uint64_t, Constant *>>>
selector(IndirectBrInst &Branch, ArrayRef<Constant *> Labels) {
  SmallVector<std::pair<uint64_t, Constant *>> Cases;
  if (auto [Targets, Index] = tableEntry(Branch.getAddress()); Targets) {
    for (auto [At, Target] : enumerate(Targets->operand_values()))
      Cases.emplace_back(At, cast<Constant>(Target));
    return {Index, Cases};
  }
  for (auto [At, Label] : enumerate(Labels))
    Cases.emplace_back(At + 1, Label);
  IRBuilder<> B(&Branch);
  return {B.CreatePtrToInt(Branch.getAddress(), B.getInt64Ty(), "label"),
          Cases};
}

static void lowerBranch(IndirectBrInst &Branch, ArrayRef<Constant *> Labels,
                        const DenseMap<Constant *, BasicBlock *> &Blocks) {
  BasicBlock *From = Branch.getParent();
  auto *Nowhere =
      BasicBlock::Create(From->getContext(), "no.label", From->getParent());
  IRBuilder<>(Nowhere).CreateUnreachable();
  auto [Selector, Cases] = selector(Branch, Labels);
  IRBuilder<> B(&Branch);
  SwitchInst *Switch = B.CreateSwitch(Selector, Nowhere);

  // A phi has an entry for each edge: add the new ones, then drop the old.
  SmallVector<BasicBlock *> Old(successors(&Branch));
  SmallPtrSet<BasicBlock *, 32> Possible(Old.begin(), Old.end());
  for (auto [Number, Label] : Cases) {
    BasicBlock *Target = Blocks.lookup(Label);
    if (!Possible.contains(Target))
      continue;
    Switch->addCase(B.getInt64(Number), Target);
    for (PHINode &Phi : Target->phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(From), From);
  }
  for (BasicBlock *Target : Old)
    Target->removePredecessor(From, /*KeepOneInputPHIs=*/true);
  Branch.eraseFromParent();
}

static void lowerFunction(Function &F) {
  SmallVector<Constant *> Labels;
  DenseMap<Constant *, BasicBlock *> Blocks;
  for (BasicBlock &Block : F) {
    BlockAddress *Address = BlockAddress::lookup(&Block);
    if (!Address)
      continue;
    Labels.push_back(ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(F.getContext()), Labels.size() + 1),
        Address->getType()));
    Blocks[Labels.back()] = &Block;
    Address->replaceAllUsesWith(Labels.back());
    Address->destroyConstant();
  }

  for (BasicBlock &Block : F)
    if (auto *Branch = dyn_cast<IndirectBrInst>(Block.getTerminator()))
      lowerBranch(*Branch, Labels, Blocks);
}

void popcorn::lowerComputedGoto(Module &M) {
  for (Function &F : M)
    lowerFunction(F);
}
