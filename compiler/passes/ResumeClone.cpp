// SPDX-License-Identifier: GPL-2.0

#include "ResumeClone.h"
#include "Runtime.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace popcorn;

/// A clone has the original's source lines, but does not describe variables.
static void copyLineInfo(const Function &From, Function &Clone) {
  DISubprogram *Old = From.getSubprogram();
  LLVMContext &C = Clone.getContext();
  DISubprogram *New = nullptr;
  if (Old) {
    New = DISubprogram::getDistinct(
        C, Old->getScope(), Old->getName(), Clone.getName(), Old->getFile(),
        Old->getLine(), Old->getType(), Old->getScopeLine(), nullptr, 0, 0,
        Old->getFlags() & ~DINode::FlagAllCallsDescribed,
        Old->getSPFlags() | DISubprogram::SPFlagLocalToUnit, Old->getUnit());
    Clone.setSubprogram(New);
  }
  DenseMap<const MDNode *, MDNode *> Cache;
  auto Move = [&](const DebugLoc &Place) {
    return New && Place
               ? DebugLoc::replaceInlinedAtSubprogram(Place, *New, C, Cache)
               : DebugLoc();
  };
  for (Instruction &I : make_early_inc_range(instructions(Clone))) {
    if (isa<DbgInfoIntrinsic>(I)) {
      I.eraseFromParent();
      continue;
    }
    I.setDebugLoc(Move(I.getDebugLoc()));
    updateLoopMetadataDebugLocations(I, [&](Metadata *Node) -> Metadata * {
      auto *Place = dyn_cast_or_null<DILocation>(Node);
      return Place ? Move(Place).get() : Node;
    });
  }
}

Function *popcorn::cloneForResuming(Function &F, ValueToValueMapTy &Map) {
  LLVMContext &C = F.getContext();
  auto *Ty = FunctionType::get(Type::getVoidTy(C), PointerType::getUnqual(C),
                               /*isVarArg=*/false);
  Function *Clone = Function::Create(Ty, GlobalValue::InternalLinkage,
                                     F.getName() + ".resume", F.getParent());
  Clone->addFnAttrs(AttrBuilder(C, F.getAttributes().getFnAttrs()));
  Clone->addFnAttr(ResumeAttribute);
  Clone->getArg(0)->setName("saved");

  // The old entry becomes unreachable; arguments come from the frame.
  IRBuilder<> B(BasicBlock::Create(C, "", Clone));
  for (Argument &Arg : F.args())
    Map[&Arg] = B.CreateFreeze(PoisonValue::get(Arg.getType()));
  B.CreateUnreachable();
  for (BasicBlock &Block : F)
    Map[&Block] = CloneBasicBlock(&Block, Map, "", Clone);
  for (Instruction &I : instructions(Clone)) {
    I.dropDbgRecords();
    RemapInstruction(&I, Map, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
  }
  copyLineInfo(F, *Clone);

  for (Instruction &I : make_early_inc_range(instructions(Clone))) {
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isMustTailCall())
      Call->setTailCall(false);
    auto *Return = dyn_cast<ReturnInst>(&I);
    Value *Result = Return ? Return->getReturnValue() : nullptr;
    if (!Result)
      continue;
    B.SetInsertPoint(Return);
    if (!isa<PoisonValue>(Result))
      B.CreateAlignedStore(Result, stateField(C, POPCORN_STATE_RESULT),
                           Align(16));
    B.CreateRetVoid();
    Return->eraseFromParent();
  }
  return Clone;
}

// A clone runs the rest of one call, and calls the original of every function.
void popcorn::chooseOptimization(Function &Clone) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(Clone, BackEdges);
  if (!BackEdges.empty() && !Clone.hasFnAttribute(LibcAttribute))
    return;
  for (Attribute::AttrKind Kind :
       {Attribute::AlwaysInline, Attribute::MinSize, Attribute::OptimizeForSize,
        Attribute::OptimizeForDebugging})
    Clone.removeFnAttr(Kind);
  Clone.addFnAttr(Attribute::NoInline);
  Clone.addFnAttr(Attribute::OptimizeNone);
}
