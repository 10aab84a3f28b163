// SPDX-License-Identifier: GPL-2.0

#include "Reentry.h"
#include "Runtime.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace popcorn;

static constexpr Align WordAlign = Align::Constant<8>();

static bool isOffsetAddress(const Value *V) {
  const auto *Address = dyn_cast<GetElementPtrInst>(V);
  return Address && Address->hasAllConstantIndices();
}

void popcorn::sinkAddresses(Function &F) {
  SmallVector<WeakVH> Originals;
  for (Instruction &I : instructions(F)) {
    if (isOffsetAddress(&I))
      Originals.emplace_back(&I);
    if (isa<PHINode>(I))
      continue;
    for (Use &Operand : I.operands()) {
      // Code that cannot be reached, and so could be circular, is gone.
      for (Use *U = &Operand; isOffsetAddress(*U);) {
        auto *Address = cast<Instruction>(*U);
        if (Address->getParent() == I.getParent())
          break;
        Instruction *Copy = Address->clone();
        Copy->insertBefore(cast<Instruction>(U->getUser()));
        Copy->setDebugLoc(I.getDebugLoc());
        U->set(Copy);
        U = &Copy->getOperandUse(0);
      }
    }
  }
  for (Value *Original : Originals)
    if (Original)
      RecursivelyDeleteTriviallyDeadInstructions(Original);
}

std::vector<ValueList> popcorn::liveInto(Function &F,
                                         ArrayRef<BasicBlock *> Blocks) {
  std::vector<ValueList> Result(Blocks.size());
  struct BlockInfo {
    ValueList *Live = nullptr;
    const Value *LastSeen = nullptr;
  };
  DenseMap<const BasicBlock *, BlockInfo> Info;
  for (auto [Block, Live] : zip(Blocks, Result))
    Info[Block].Live = &Live;

  // A value is live on every path that leads back from a use to its definition.
  SmallVector<const BasicBlock *> Work;
  auto Trace = [&](Value &V, const BasicBlock *Home) {
    for (const Use &U : V.uses())
      Work.push_back(usePoint(U)->getParent());
    while (!Work.empty()) {
      const BasicBlock *Block = Work.pop_back_val();
      if (Block == Home)
        continue;
      BlockInfo &Known = Info[Block];
      if (std::exchange(Known.LastSeen, &V) == &V)
        continue;
      if (Known.Live)
        Known.Live->push_back(&V);
      append_range(Work, predecessors(Block));
    }
  };
  for (Argument &Arg : F.args())
    Trace(Arg, &F.getEntryBlock());
  for (Instruction &I : instructions(F))
    Trace(I, I.getParent());
  return Result;
}

Record::Record(const DataLayout &DL, ArrayRef<Value *> Values, uint64_t Start)
    : End(Start) {
  for (Value *V : Values) {
    Fields.emplace_back(V, End);
    End += alignTo(DL.getTypeStoreSize(V->getType()), WordAlign);
  }
}

// Volatile, or the vectorizer would reshape hot code to suit these cold paths.
void Record::store(IRBuilderBase &B, Value *Base) const {
  for (auto [V, Offset] : Fields)
    B.CreateAlignedStore(V, addBytes(B, Base, Offset), WordAlign,
                         /*isVolatile=*/true);
}

Instruction *Record::load(IRBuilderBase &B, Type *Ty, Value *Base,
                          uint64_t Offset) {
  return B.CreateAlignedLoad(Ty, addBytes(B, Base, Offset), WordAlign,
                             /*isVolatile=*/true);
}

static void storeAfter(Value &V, AllocaInst &Slot) {
  auto *I = dyn_cast<Instruction>(&V);
  Instruction *Next = !I                ? Slot.getNextNode()
                      : isa<PHINode>(I) ? I->getParent()->getFirstNonPHI()
                                        : I->getNextNode();
  IRBuilder<>(Next).CreateStore(&V, &Slot);
}

void Redefinitions::apply(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  SmallVector<AllocaInst *> Slots;
  for (auto &[Original, Others] : Replacements) {
    Type *Ty = Original->getType();
    AllocaInst *Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
    if (!InMemory.contains(Original))
      Slots.push_back(Slot);
    while (!Original->use_empty()) {
      Use &U = *Original->use_begin();
      setOperand(U, IRBuilder<>(usePoint(U)).CreateLoad(Ty, Slot));
    }
    storeAfter(*Original, *Slot);
    for (Instruction *Other : Others)
      storeAfter(*Other, *Slot);
  }
  Replacements.clear();
  EliminateUnreachableBlocks(F);
  DominatorTree Dominators(F);
  PromoteMemToReg(Slots, Dominators);
}
