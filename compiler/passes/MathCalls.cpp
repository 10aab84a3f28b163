// SPDX-License-Identifier: GPL-2.0
//
// Takes away the back ends' freedom in floating point. An operation that one
// ISA has an instruction for, and the other a different one or none, becomes a
// call to the one neutral libm. Nothing is fused or reassociated.
//
//   %a = call double @llvm.minnum.f64(double %x, double %y)
//   %b = call fast double @llvm.fmuladd.f64(double %a, double %x, double %y)
// becomes
//   %a = call double @fmin(double %x, double %y)
//   %m = fmul double %a, %x
//   %b = fadd double %m, %y

#include "Passes.h"
#include "Runtime.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/AtomicExpandUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

/// "sin" for llvm.sin.f64 and for its constrained form.
static StringRef operationOf(const Instruction &I) {
  if (I.getOpcode() == Instruction::FRem)
    return "frem";
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call)
    return "";
  StringRef Name = Intrinsic::getBaseName(Call->getIntrinsicID());
  Name.consume_front("llvm.");
  Name.consume_front("experimental.constrained.");
  return Name;
}

/// The name in libm of the operation on doubles, or nothing to leave it alone.
static StringRef libmName(StringRef Operation, const Type &Operand) {
  return StringSwitch<StringRef>(Operation)
      .Cases("sin", "cos", "tan", "asin", "acos", "atan", Operation)
      .Cases("sinh", "cosh", "tanh", "pow", "fma", Operation)
      .Cases("exp", "exp2", "exp10", "log", "log2", "log10", Operation)
      .Cases("floor", "ceil", "trunc", "rint", "nearbyint", "round", Operation)
      .Cases("lrint", "llrint", "lround", "llround", Operation)
      .Cases("ldexp", "frexp", Operation)
      .Case("frem", "fmod")
      .Case("minnum", "fmin")
      .Case("maxnum", "fmax")
      .Case("sqrt", Operand.isFP128Ty() ? "sqrt" : "")
      .Default("");
}

static Value *callLibm(IRBuilder<> &B, StringRef Name, Type *Result,
                       SmallVector<Value *> Args) {
  if (auto *Vector = dyn_cast<FixedVectorType>(Result)) {
    Value *All = PoisonValue::get(Vector);
    for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
      SmallVector<Value *> Scalars;
      for (Value *Arg : Args)
        Scalars.push_back(B.CreateExtractElement(Arg, Lane));
      All = B.CreateInsertElement(
          All, callLibm(B, Name, Vector->getElementType(), Scalars), Lane);
    }
    return All;
  }

  if (auto *Pair = dyn_cast<StructType>(Result)) {
    BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
    Value *Exponent =
        IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(B.getInt32Ty());
    Args.push_back(Exponent);
    Value *Fraction = callLibm(B, Name, Pair->getElementType(0), Args);
    return B.CreateInsertValue(
        B.CreateInsertValue(PoisonValue::get(Pair), Fraction, 0),
        B.CreateLoad(B.getInt32Ty(), Exponent), 1);
  }

  for (Value *&Arg : Args)
    if (Arg->getType()->is16bitFPTy())
      Arg = B.CreateFPExt(Arg, B.getFloatTy());
  Type *Operand = Args.front()->getType();
  const char *Suffix = Operand->isFloatTy()   ? "f"
                       : Operand->isFP128Ty() ? "l"
                                              : "";
  bool Narrow = Result->is16bitFPTy();
  Value *Call = popcorn::callRuntime(B, (Name + Suffix).str(), Args,
                                     Narrow ? Operand : Result);
  return Narrow ? B.CreateFPTrunc(Call, Result) : Call;
}

static Value *lower(Instruction &I) {
  StringRef Operation = operationOf(I);
  if (Operation.empty())
    return nullptr;
  SmallVector<Value *> Args;
  for (Value *Operand : I.operand_values())
    if (!isa<Function, MetadataAsValue>(Operand))
      Args.push_back(Operand);
  if (Args.empty())
    return nullptr;

  IRBuilder<> B(&I);
  B.setIsFPConstrained(I.getFunction()->hasFnAttribute(Attribute::StrictFP));
  if (Operation == "fmuladd")
    return B.CreateFAdd(B.CreateFMul(Args[0], Args[1]), Args[2]);
  StringRef Name = libmName(Operation, *Args[0]->getType()->getScalarType());
  return Name.empty() ? nullptr : callLibm(B, Name, I.getType(), Args);
}

/// Lets the later steps see the arithmetic in a floating-point atomic.
static void emitExchange(IRBuilderBase &B, Value *Address, Value *Old,
                         Value *New, Align Alignment, AtomicOrdering Order,
                         SyncScope::ID Scope, Value *&Success, Value *&Seen) {
  Type *Bits = B.getIntNTy(New->getType()->getPrimitiveSizeInBits());
  Value *Pair = B.CreateAtomicCmpXchg(
      Address, B.CreateBitCast(Old, Bits), B.CreateBitCast(New, Bits),
      Alignment, Order, AtomicCmpXchgInst::getStrongestFailureOrdering(Order),
      Scope);
  Success = B.CreateExtractValue(Pair, 1);
  Seen = B.CreateBitCast(B.CreateExtractValue(Pair, 0), New->getType());
}

void popcorn::lowerMathCalls(Module &M) {
  for (Function &F : M) {
    for (const char *Licence :
         {"unsafe-fp-math", "no-nans-fp-math", "no-infs-fp-math",
          "no-signed-zeros-fp-math", "approx-func-fp-math", "denormal-fp-math",
          "denormal-fp-math-f32", "less-precise-fpmad", "reciprocal-estimates"})
      F.removeFnAttr(Licence);

    SmallVector<AtomicRMWInst *> Atomics;
    for (Instruction &I : instructions(F))
      if (auto *Atomic = dyn_cast<AtomicRMWInst>(&I))
        if (Atomic->isFloatingPointOperation())
          Atomics.push_back(Atomic);
    for (AtomicRMWInst *Atomic : Atomics)
      expandAtomicRMWToCmpXchg(Atomic, emitExchange);

    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (Value *Lowered = lower(I)) {
        Lowered->takeName(&I);
        I.replaceAllUsesWith(Lowered);
        I.eraseFromParent();
      } else if (isa<FPMathOperator>(I)) {
        I.copyFastMathFlags(FastMathFlags());
      }
    }
  }
}
