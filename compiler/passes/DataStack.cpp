// SPDX-License-Identifier: GPL-2.0
//
// Moves every variable that lives in memory to the data stack, whose layout is
// the same on both ISAs. The native stack keeps return addresses and spills.
//
//   %buffer = alloca [20 x i8]
// becomes
//   %top = load ptr, STATE(DATA_SP)
//   %frame = getelementptr i8, ptr %top, i64 -32
//   store ptr %frame, STATE(DATA_SP)            ; and %top again, on return
//
// The stack protector is applied here too, since this is where the arrays are.

#include "Passes.h"
#include "Runtime.h"
#include "llvm/Analysis/StackLifetime.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace popcorn;

static constexpr Align StackAlign = Align::Constant<16>();
static constexpr uint64_t CanarySize = 8;

namespace {

class FrameBuilder {
public:
  explicit FrameBuilder(Function &F) : F(F), DL(F.getDataLayout()) {}
  void run();

private:
  bool wantsCanary() const;
  void layOut();
  void emitPrologue();
  void emitEpilogue(ReturnInst &Return);
  void moveFixed(AllocaInst &Variable, uint64_t Offset);
  void moveDynamic(AllocaInst &Variable);

  Function &F;
  const DataLayout &DL;
  SmallVector<AllocaInst *> Fixed, Dynamic;
  SmallVector<uint64_t> Offsets;
  uint64_t Size = 0;
  Align Alignment = StackAlign;
  bool HasCanary = false;
  Value *Top = nullptr, *Frame = nullptr, *FrameForDebugger = nullptr;
  BasicBlock *Smashed = nullptr;
};

} // namespace

static bool hasArray(const Type *Ty) {
  return Ty->isArrayTy() || any_of(Ty->subtypes(), hasArray);
}

static bool isArray(const AllocaInst *Variable) {
  return Variable->isArrayAllocation() ||
         hasArray(Variable->getAllocatedType());
}

/// Takes \p Bytes from the data stack at \p Top, touching it on the way down.
static Value *allocate(IRBuilder<> &B, Value *Top, Value *Bytes,
                       MaybeAlign Realign, const Twine &Name) {
  auto *Known = dyn_cast<ConstantInt>(Bytes);
  uint64_t Slack = Realign ? Realign->value() - 1 : 0;
  if (!Known || Known->getZExtValue() + Slack > POPCORN_PROBE_INTERVAL) {
    Value *Reach =
        B.CreateBinaryIntrinsic(Intrinsic::uadd_sat, Bytes, B.getInt64(Slack));
    callRuntime(B, "__popcorn_probe", {Top, Reach});
  }
  Value *Bottom = B.CreatePtrAdd(Top, B.CreateNeg(Bytes));
  if (Realign)
    Bottom = B.CreateIntrinsic(B.getPtrTy(), Intrinsic::ptrmask,
                               {Bottom, B.getInt64(~Slack)});
  Bottom->setName(Name);
  setDataStack(B, Bottom);
  B.CreateLoad(B.getInt8Ty(), Bottom, /*isVolatile=*/true);
  return Bottom;
}

bool FrameBuilder::wantsCanary() const {
  if (F.hasFnAttribute(Attribute::StackProtect))
    return !Dynamic.empty() || any_of(Fixed, isArray);
  return F.hasStackProtectorFnAttr();
}

/// Variables that are never alive together share memory. Arrays go on top, so
/// that an overflow meets the canary and no other variable.
void FrameBuilder::layOut() {
  std::stable_partition(Fixed.begin(), Fixed.end(), std::not_fn(isArray));
  SmallVector<const AllocaInst *> Variables(Fixed.begin(), Fixed.end());
  StackLifetime Lifetimes(F, Variables, StackLifetime::LivenessType::May);
  Lifetimes.run();
  // The flow graph does not show where a longjmp() leads.
  bool Share = !F.callsFunctionThatReturnsTwice();

  SmallVector<uint64_t> Ends;
  for (const AllocaInst *Variable : Variables) {
    const StackLifetime::LiveRange &Range = Lifetimes.getLiveRange(Variable);
    uint64_t Offset = 0;
    for (auto [Other, End] : zip(Variables, Ends))
      if (!Share || Range.overlaps(Lifetimes.getLiveRange(Other)))
        Offset = std::max(Offset, End);
    Offset = alignTo(Offset, Variable->getAlign());
    TypeSize Bytes =
        Variable->getAllocationSize(DL).value_or(TypeSize::getZero());
    Offsets.push_back(Offset);
    Ends.push_back(Offset + std::max<uint64_t>(Bytes, 1));
    Size = std::max(Size, Ends.back());
    Alignment = std::max(Alignment, Variable->getAlign());
  }
  Size = alignTo(Size + (HasCanary ? CanarySize : 0), StackAlign);
}

void FrameBuilder::emitPrologue() {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  Top = loadState(B, B.getPtrTy(), POPCORN_STATE_DATA_SP, "top");
  Frame = allocate(
      B, Top, B.getInt64(Size),
      Alignment > StackAlign ? MaybeAlign(Alignment) : std::nullopt, "frame");
  // Without optimization, LLVM follows only what is in a native stack slot.
  if (F.hasOptNone() && F.getSubprogram()) {
    FrameForDebugger = B.CreateAlloca(B.getPtrTy(), nullptr, "frame.slot");
    B.CreateStore(Frame, FrameForDebugger);
  }
  if (HasCanary)
    B.CreateStore(loadState(B, B.getInt64Ty(), POPCORN_STATE_CANARY),
                  addBytes(B, Frame, Size - CanarySize), /*isVolatile=*/true);
}

void FrameBuilder::emitEpilogue(ReturnInst &Return) {
  Instruction *Exit = exitPoint(Return);
  IRBuilder<> B(Exit);
  if (HasCanary) {
    Value *Found = B.CreateLoad(
        B.getInt64Ty(), addBytes(B, Frame, Size - CanarySize), true, "canary");
    Value *Changed = B.CreateICmpNE(
        Found, loadState(B, B.getInt64Ty(), POPCORN_STATE_CANARY));
    if (!Smashed)
      Smashed = fatalBlock(F, "__popcorn_stack_smashed");
    SplitBlockAndInsertIfThen(Changed, Exit, /*Unreachable=*/true,
                              rarely(F.getContext()), nullptr, nullptr,
                              Smashed);
    B.SetInsertPoint(Exit);
  }
  // Where it can be, the top is derived, so that one value less stays alive.
  setDataStack(B, Alignment > StackAlign ? Top : addBytes(B, Frame, Size));
}

/// Each use computes the address anew, so that only the frame's is saved.
void FrameBuilder::moveFixed(AllocaInst &Variable, uint64_t Offset) {
  DIBuilder Debug(*F.getParent());
  replaceDbgDeclare(
      &Variable, FrameForDebugger ? FrameForDebugger : Frame, Debug,
      FrameForDebugger ? DIExpression::DerefBefore : DIExpression::ApplyOffset,
      static_cast<int>(Offset));
  replaceDbgValueForAlloca(&Variable, Frame, Debug, static_cast<int>(Offset));
  while (!Variable.use_empty()) {
    Use &U = *Variable.use_begin();
    IRBuilder<> B(usePoint(U));
    setOperand(U, addBytes(B, Frame, Offset, Variable.getName()));
  }
  Variable.eraseFromParent();
}

void FrameBuilder::moveDynamic(AllocaInst &Variable) {
  IRBuilder<> B(&Variable);
  Value *Bytes =
      B.CreateMul(B.CreateZExtOrTrunc(Variable.getArraySize(), B.getInt64Ty()),
                  B.getInt64(DL.getTypeAllocSize(Variable.getAllocatedType())));
  Value *Old = loadState(B, B.getPtrTy(), POPCORN_STATE_DATA_SP);
  Variable.replaceAllUsesWith(
      allocate(B, Old, Bytes, std::max(StackAlign, Variable.getAlign()),
               Variable.getName()));
  Variable.eraseFromParent();
}

static void lowerStackIntrinsic(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  switch (Call.getIntrinsicID()) {
  case Intrinsic::stacksave:
  case Intrinsic::frameaddress:
    Call.replaceAllUsesWith(loadState(B, B.getPtrTy(), POPCORN_STATE_DATA_SP));
    break;
  case Intrinsic::stackrestore:
    setDataStack(B, Call.getArgOperand(0));
    break;
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
    break;
  default:
    return;
  }
  Call.eraseFromParent();
}

void FrameBuilder::run() {
  SmallVector<ReturnInst *> Returns;
  SmallVector<IntrinsicInst *> Intrinsics;
  for (Instruction &I : instructions(F)) {
    if (auto *Variable = dyn_cast<AllocaInst>(&I))
      (Variable->isStaticAlloca() ? Fixed : Dynamic).push_back(Variable);
    else if (auto *Return = dyn_cast<ReturnInst>(&I))
      Returns.push_back(Return);
    else if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      Intrinsics.push_back(Call);
  }

  bool HasFrame = !Fixed.empty() || !Dynamic.empty();
  if (HasFrame) {
    HasCanary = wantsCanary();
    layOut();
  }
  for (IntrinsicInst *Call : Intrinsics)
    lowerStackIntrinsic(*Call);
  if (!HasFrame)
    return;

  emitPrologue();
  for (auto [Variable, Offset] : zip(Fixed, Offsets))
    moveFixed(*Variable, Offset);
  for (AllocaInst *Variable : Dynamic)
    moveDynamic(*Variable);
  for (ReturnInst *Return : Returns)
    emitEpilogue(*Return);
}

/// Any function may now use the thread's state, whatever was inferred before.
static void forgetEffects(Function &F) {
  AttributeMask Stale;
  Stale.addAttribute(Attribute::Memory)
      .addAttribute(Attribute::Speculatable)
      .addAttribute(Attribute::StackProtect)
      .addAttribute(Attribute::StackProtectStrong)
      .addAttribute(Attribute::StackProtectReq);
  F.removeFnAttrs(Stale);
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      if (!isa<IntrinsicInst>(Call))
        Call->removeFnAttrs(Stale);
}

void popcorn::buildDataStack(Module &M) {
  for (Function &F : M) {
    if (!F.isDeclaration()) {
      EliminateUnreachableBlocks(F);
      FrameBuilder(F).run();
    }
    if (!F.isIntrinsic())
      forgetEffects(F);
  }
}
