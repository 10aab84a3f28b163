// SPDX-License-Identifier: GPL-2.0
//
// SSE2 has no blend, so the select that replaces a NaN takes six instructions,
// all on the path of the value. After vectorizing, this moves such selects
// behind a branch that is almost never taken. One comparison tests two values.
//
//   %x = select (fcmp uno %a, %a), NaN, %a
//   %y = select (fcmp uno %b, %b), NaN, %b
// becomes
//   br (any lane of fcmp uno %a, %b), label %with.nan, label %without

#include "Passes.h"
#include "Runtime.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace popcorn;

/// X, if \p Test is "X is a NaN" (for FCMP_UNO) or its opposite (for FCMP_ORD).
static Value *testedValue(Value *Test, CmpInst::Predicate Wanted) {
  const auto *Plain = dyn_cast<FCmpInst>(Test);
  const auto *Strict = dyn_cast<ConstrainedFPCmpIntrinsic>(Test);
  if (!(Plain && Plain->getPredicate() == Wanted) &&
      !(Strict && !Strict->isSignaling() && Strict->getPredicate() == Wanted))
    return nullptr;
  Value *X = cast<User>(Test)->getOperand(0);
  Value *Y = cast<User>(Test)->getOperand(1);
  return X == Y || match(Y, m_AnyZeroFP()) ? X : nullptr;
}

/// The value that \p I yields unless that is a NaN, if \p I is such a select.
static Value *guardedValue(Instruction &I) {
  auto *Select = dyn_cast<SelectInst>(&I);
  Type *Ty = I.getType()->getScalarType();
  if (!Select || !(Ty->isFloatTy() || Ty->isDoubleTy()))
    return nullptr;
  Value *Test = Select->getCondition();
  Value *True = Select->getTrueValue(), *False = Select->getFalseValue();
  if (match(True, m_NaN()) && testedValue(Test, CmpInst::FCMP_UNO) == False)
    return False;
  if (match(False, m_NaN()) && testedValue(Test, CmpInst::FCMP_ORD) == True)
    return True;
  return nullptr;
}

/// A later select in the block whose value is ready before \p First.
static Instruction *findPartner(Instruction &First) {
  constexpr unsigned Reach = 4;
  Instruction *I = First.getNextNonDebugInstruction();
  for (unsigned Step = 0; I && Step < Reach;
       ++Step, I = I->getNextNonDebugInstruction()) {
    auto *Source = dyn_cast_or_null<Instruction>(guardedValue(*I));
    if (Source && I->getType() == First.getType() &&
        (Source->getParent() != First.getParent() ||
         Source->comesBefore(&First)))
      return I;
  }
  return nullptr;
}

static void moveBehindBranch(ArrayRef<Instruction *> Selects) {
  Instruction *First = Selects.front();
  BasicBlock *Head = First->getParent();
  IRBuilder<> B(First);
  B.setIsFPConstrained(Head->getParent()->hasFnAttribute(Attribute::StrictFP));
  Value *Any =
      B.CreateFCmpUNO(guardedValue(*First), guardedValue(*Selects.back()));
  if (Any->getType()->isVectorTy())
    Any = B.CreateOrReduce(Any);
  Instruction *Rare =
      SplitBlockAndInsertIfThen(Any, First, false, rarely(B.getContext()));
  Rare->getParent()->setName("with.nan");

  BasicBlock *Tail = First->getParent();
  for (Instruction *Select : Selects) {
    PHINode *Phi = PHINode::Create(Select->getType(), 2, "", Tail->begin());
    Select->replaceAllUsesWith(Phi);
    Phi->addIncoming(guardedValue(*Select), Head);
    Phi->addIncoming(Select, Rare->getParent());
    auto *Test = cast<Instruction>(Select->getOperand(0));
    Instruction *Copy = Test->clone();
    Copy->insertBefore(Rare);
    Select->setOperand(0, Copy);
    Select->moveBefore(Rare);
    if (Test->use_empty())
      Test->eraseFromParent();
  }
}

void popcorn::branchOnNaNs(Module &M) {
  for (Function &F : M) {
    if (F.hasOptNone())
      continue;
    SmallVector<SmallVector<Instruction *, 2>> Groups;
    SmallPtrSet<Instruction *, 8> Partners;
    for (Instruction &I : instructions(F)) {
      if (!guardedValue(I) || Partners.contains(&I))
        continue;
      Groups.push_back({&I});
      Instruction *Partner = findPartner(I);
      if (Partner && Partners.insert(Partner).second)
        Groups.back().push_back(Partner);
    }
    for (const auto &Group : Groups)
      moveBehindBranch(Group);
  }
}
