// SPDX-License-Identifier: GPL-2.0
//
// Arithmetic that yields a NaN gives it a sign and a payload that depend on the
// ISA, and on the order in which the back end put the operands. Wherever those
// bits could be seen, a computed NaN is replaced with the default one. A NaN
// that was only moved or converted keeps its bits, and a chain of arithmetic
// pays once, at its end.
//
//   %q = fdiv double %a, %b
//   store double %q, ptr %p
// becomes
//   %q = fdiv double %a, %b
//   %nan = fcmp uno double %q, %q
//   %exact = select i1 %nan, double 0x7FF8000000000000, double %q
//   store double %exact, ptr %p

#include "Passes.h"
#include "Runtime.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace popcorn;

namespace {

/// What an instruction does with the bits of NaNs.
enum class Role : uint8_t {
  Computes, // ignores its operands' bits, and may yield an ISA's own NaN
  Ignores,  // ignores its operands' bits, and yields no NaN
  Forwards, // yields an operand's NaN, alike on both ISAs
  SetsSign, // the same, but with a sign that must survive
  Exposes,  // all else: makes its operands' bits visible
};

class Canonicalizer {
public:
  explicit Canonicalizer(Function &F) : F(F) {}
  void run();

private:
  void spread(SmallPtrSetImpl<Value *> &Set, Value &From);
  void makeExact(Use &U);

  Function &F;
  SmallPtrSet<Value *, 32> MayBeComputed, MayBeExact, Visited;
  SmallVector<Use *> Pending;
};

} // namespace

static bool isFloating(const Value *V) {
  return V->getType()->isFPOrFPVectorTy();
}

static Role roleOfIntrinsic(const IntrinsicInst &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::fabs:
  case Intrinsic::copysign:
    return Role::SetsSign;
  case Intrinsic::arithmetic_fence:
  case Intrinsic::experimental_constrained_fpext:
  case Intrinsic::experimental_constrained_fptrunc:
    return Role::Forwards;
  case Intrinsic::fptosi_sat:
  case Intrinsic::fptoui_sat:
  case Intrinsic::is_fpclass:
  case Intrinsic::experimental_constrained_fcmp:
  case Intrinsic::experimental_constrained_fcmps:
  case Intrinsic::experimental_constrained_sitofp:
  case Intrinsic::experimental_constrained_uitofp:
    return Role::Ignores;
  default:
    return isFloating(&Call) ? Role::Computes : Role::Exposes;
  }
}

static Role roleOf(const Value &V) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&V))
    return roleOfIntrinsic(*Call);
  const auto *I = dyn_cast<Instruction>(&V);
  switch (I ? I->getOpcode() : 0) {
  case Instruction::FAdd:
  case Instruction::FSub:
  case Instruction::FMul:
  case Instruction::FDiv:
    return Role::Computes;
  case Instruction::FCmp:
  case Instruction::SIToFP:
  case Instruction::UIToFP:
    return Role::Ignores;
  case Instruction::PHI:
  case Instruction::Select:
  case Instruction::Freeze:
  case Instruction::FPExt:
  case Instruction::FPTrunc:
    return Role::Forwards;
  case Instruction::FNeg:
    return Role::SetsSign;
  default:
    return Role::Exposes;
  }
}

/// Whether \p V may be a NaN whose bits are the same on both ISAs already.
static bool isExactSource(const Value &V) {
  if (const auto *Number = dyn_cast<ConstantFP>(&V))
    return Number->isNaN();
  Role R = roleOf(V);
  return !isa<UndefValue>(V) && (R == Role::Exposes || R == Role::SetsSign);
}

/// Adds \p From to \p Set, and everything that forwards it.
void Canonicalizer::spread(SmallPtrSetImpl<Value *> &Set, Value &From) {
  SmallVector<Value *> Work{&From};
  while (!Work.empty()) {
    Value *V = Work.pop_back_val();
    if (Set.insert(V).second)
      for (User *U : V->users())
        if (roleOf(*U) == Role::Forwards)
          Work.push_back(U);
  }
}

void Canonicalizer::makeExact(Use &U) {
  Value *V = U.get();
  if (MayBeComputed.contains(V) && !MayBeExact.contains(V)) {
    IRBuilder<> B(usePoint(U));
    B.setIsFPConstrained(F.hasFnAttribute(Attribute::StrictFP));
    auto *Exact = cast<Instruction>(
        B.CreateSelect(B.CreateFCmpUNO(V, V, "nan"),
                       ConstantFP::getQNaN(V->getType()), V, "exact"));
    Exact->setMetadata(LLVMContext::MD_prof, rarely(F.getContext()));
    Visited.insert(Exact);
    setOperand(U, Exact);
    return;
  }
  // NaNs of both kinds may meet here, so deal with each way in.
  Role R = roleOf(*V);
  if ((R == Role::Forwards || R == Role::SetsSign) && Visited.insert(V).second)
    for (Use &Operand : cast<Instruction>(V)->operands())
      if (isFloating(Operand))
        Pending.push_back(&Operand);
}

void Canonicalizer::run() {
  if (none_of(instructions(F),
              [](Instruction &I) { return roleOf(I) == Role::Computes; }))
    return;

  // With phis at the exits of loops, a sum is checked after its loop.
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops) {
    for (Loop *Inner : L->getLoopsInPreorder())
      formDedicatedExitBlocks(Inner, &Dominators, &Loops, nullptr, false);
    formLCSSARecursively(*L, Dominators, &Loops, nullptr);
  }

  for (Instruction &I : instructions(F)) {
    Role R = roleOf(I);
    if (R == Role::Computes)
      spread(MayBeComputed, I);
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (Call && Call->getIntrinsicID() == Intrinsic::copysign)
      Pending.push_back(&I.getOperandUse(1));
    for (Use &Operand : I.operands()) {
      if (!isFloating(Operand))
        continue;
      if (R == Role::Exposes)
        Pending.push_back(&Operand);
      else if (R == Role::Forwards && isExactSource(*Operand))
        spread(MayBeExact, I);
    }
  }
  while (!Pending.empty())
    makeExact(*Pending.pop_back_val());
}

void popcorn::canonicalizeNaNs(Module &M) {
  for (Function &F : M)
    Canonicalizer(F).run();
}
