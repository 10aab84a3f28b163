// SPDX-License-Identifier: GPL-2.0
//
// Expands setjmp(), whose second return must work after the function has moved
// to the other ISA. Each call keeps its live values in an area on the data
// stack. The area's address is the "anchor" that names this call of the
// function.
//
//   entry:    %anchor = (area taken from the data stack)
//             %jumped = call i32 @__popcorn_land(ptr %landing, ptr %anchor)
//             br %jumped, label %arrival, label %body
//   site N:   (store the live values at %anchor)
//             call void @__popcorn_setjmp(ptr %buffer, ptr %anchor, i32 N, ...)
//   arrival:  switch STATE(JUMP_SITE): (load the values), and go on after site
//   N
//
// The arrival needs nothing but the anchor, so a resume clone can enter it too.

#include "Passes.h"
#include "Reentry.h"
#include "Runtime.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace popcorn;

static constexpr StringLiteral Names[] = {"setjmp", "_setjmp", "sigsetjmp",
                                          "__sigsetjmp"};

static bool isSetjmp(const Function *F) {
  return F && F->isDeclaration() && is_contained(Names, F->getName());
}

/// A configure script calls any function with no arguments, to see if it links.
static Value *argument(CallInst &Call, unsigned Index, Type *Ty) {
  bool Given =
      Index < Call.arg_size() && Call.getArgOperand(Index)->getType() == Ty;
  return Given ? Call.getArgOperand(Index) : Constant::getNullValue(Ty);
}

/// Returns the anchor, and the switch that a longjmp() arrives at.
static std::pair<Value *, SwitchInst *> emitLanding(Function &F,
                                                    uint64_t AreaSize) {
  LLVMContext &C = F.getContext();
  BasicBlock *Body = &F.getEntryBlock();
  auto *Arrival = BasicBlock::Create(C, "arrival", &F);
  IRBuilder<> B(BasicBlock::Create(C, "land", &F, Body));
  AllocaInst *Landing = B.CreateAlloca(
      ArrayType::get(B.getInt8Ty(), POPCORN_LANDING_SIZE), nullptr, "landing");
  Landing->setAlignment(Align(16));
  for (Instruction &I : make_early_inc_range(*Body))
    if (isa<AllocaInst>(I))
      I.moveBefore(Landing);
  Value *Top = loadState(B, B.getPtrTy(), POPCORN_STATE_DATA_SP);
  if (AreaSize > POPCORN_PROBE_INTERVAL)
    callRuntime(B, "__popcorn_probe", {Top, B.getInt64(AreaSize)});
  setDataStack(B, addBytes(B, Top, -AreaSize));
  // Read back, so that no pass can express it in terms of another value.
  Value *Anchor = loadState(B, B.getPtrTy(), POPCORN_STATE_DATA_SP, "anchor");
  B.CreateLoad(B.getInt8Ty(), Anchor, /*isVolatile=*/true);
  CallInst *Jumped =
      callRuntime(B, LandFunction, {Landing, Anchor}, B.getInt32Ty());
  Jumped->setCanReturnTwice();
  B.CreateCondBr(B.CreateIsNotNull(Jumped), Arrival, Body, rarely(C));

  B.SetInsertPoint(Arrival);
  Value *Site = loadState(B, B.getInt32Ty(), POPCORN_STATE_JUMP_SITE, "site");
  SwitchInst *Switch =
      B.CreateSwitch(Site, fatalBlock(F, "__popcorn_bad_site"));

  for (BasicBlock &Block : F) {
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator())) {
      B.SetInsertPoint(exitPoint(*Return));
      callRuntime(B, "__popcorn_leave", {Anchor});
      setDataStack(B, addBytes(B, Anchor, AreaSize));
    }
  }
  return {Anchor, Switch};
}

static void lowerFunction(Function &F, ArrayRef<CallInst *> Calls) {
  SmallVector<BasicBlock *> Afters;
  for (CallInst *Call : Calls)
    Afters.push_back(Call->getParent()->splitBasicBlock(Call->getNextNode(),
                                                        "after.setjmp"));

  SmallVector<Record> Records;
  uint64_t AreaSize = 0;
  for (auto [Call, Live] : zip(Calls, liveInto(F, Afters))) {
    erase(Live, Call);
    AreaSize = Records.emplace_back(F.getDataLayout(), Live, AreaSize).end();
  }
  // Never empty, so that no two anchors are equal.
  auto [Anchor, Switch] = emitLanding(F, alignTo(AreaSize + 1, 16));

  Redefinitions Values;
  for (auto [Index, Call, After, Saved] : enumerate(Calls, Afters, Records)) {
    IRBuilder<> B(Call);
    ConstantInt *Site = B.getInt32(Index + 1);
    bool MaySaveMask = directCallee(*Call)->getName().ends_with("sigsetjmp");
    Saved.store(B, Anchor);
    callRuntime(
        B, "__popcorn_setjmp",
        {argument(*Call, 0, B.getPtrTy()), Anchor, Site,
         MaySaveMask ? argument(*Call, 1, B.getInt32Ty()) : B.getInt32(0)});

    B.SetInsertPoint(BasicBlock::Create(F.getContext(), "jumped", &F));
    Switch->addCase(Site, B.GetInsertBlock());
    for (auto [V, Offset] : Saved.fields())
      Values.add(V, Record::load(B, V->getType(), Anchor, Offset));
    if (Call->getType()->isIntegerTy())
      Values.add(Call,
                 cast<Instruction>(B.CreateZExtOrTrunc(
                     loadState(B, B.getInt32Ty(), POPCORN_STATE_JUMP_VALUE),
                     Call->getType())));
    B.CreateBr(After);
  }
  Values.apply(F);

  for (CallInst *Call : Calls) {
    if (!Call->use_empty())
      Call->replaceAllUsesWith(Constant::getNullValue(Call->getType()));
    Call->eraseFromParent();
  }
}

void popcorn::lowerSetjmp(Module &M) {
  for (Function &F : M) {
    SmallVector<CallInst *> Calls;
    for (Instruction &I : instructions(F))
      if (isSetjmp(directCallee(I)))
        Calls.push_back(cast<CallInst>(&I));
    if (!Calls.empty())
      lowerFunction(F, Calls);
  }
  for (Function &F : M)
    if (isSetjmp(&F) && !F.use_empty())
      M.getContext().emitError("the address of '" + F.getName() +
                               "' is taken; C allows only calls of it");
}
