// SPDX-License-Identifier: GPL-2.0
//
// Makes the neutral module one ISA's. The caller sets the triple and the data
// layout; the two layouts agree on every type that C has.

#include "Passes.h"
#include "Runtime.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace popcorn;

/// Turns offsets into the thread's state into addresses.
static void addThreadPointer(Function &F,
                             function_ref<Value *(IRBuilder<> &)> Pointer) {
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst, StoreInst>(I) ||
        getLoadStoreAddressSpace(&I) != POPCORN_STATE_SPACE)
      continue;
    Use &Address = I.getOperandUse(isa<StoreInst>(I) ? 1 : 0);
    IRBuilder<> B(&I);
    if (Value *State = Pointer(B); State != &I)
      Address.set(
          B.CreatePtrAdd(State, B.CreatePtrToInt(Address, B.getInt64Ty())));
  }
}

/// LLVM's fast instruction selector, which takes unoptimized functions, gives
/// up on a block that reads the thread pointer. So they read it once.
static void readThreadPointerOnce(Function &F, Isa Target) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  // On x86-64 the state's first word points to itself.
  Value *State = Target == Isa::X86_64
                     ? loadState(B, B.getPtrTy(), 0)
                     : B.CreateIntrinsic(Intrinsic::thread_pointer, {}, {});
  addThreadPointer(F, [&](IRBuilder<> &) { return State; });
}

/// AArch64's own trap raises SIGTRAP, and x86-64's SIGILL.
static void trapWithSigill(Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call || Call->getIntrinsicID() != Intrinsic::trap)
    return;
  IRBuilder<> B(Call);
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "udf #0",
                              "~{memory}", /*hasSideEffects=*/true));
}

/// x86-64's C convention returns the third and fourth floating-point member in
/// x87 registers, which changes signalling NaNs. Swift's has four SSE
/// registers, and passes arguments alike. The type decides, so pointers agree
/// with callees.
static bool returnsThroughX87(const Type *Result) {
  unsigned Members = Result->isArrayTy() ? Result->getArrayNumElements()
                                         : Result->getNumContainedTypes();
  auto IsFloating = [](const Type *Ty) { return !Ty->isIntOrPtrTy(); };
  return Result->isAggregateType() &&
         (Members > 2 ||
          any_of(Result->subtypes(),
                 [](const Type *Ty) { return Ty->isAggregateType(); })) &&
         any_of(Result->subtypes(), IsFloating);
}

static void retargetToX86(Function &F) {
  if (returnsThroughX87(F.getReturnType()))
    F.setCallingConv(CallingConv::Swift);
  // clang keeps one on AArch64 by default, where it costs less.
  if (!F.hasOptNone())
    F.removeFnAttr("frame-pointer");
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      if (!isa<IntrinsicInst>(Call) && !Call->isInlineAsm() &&
          returnsThroughX87(Call->getType()))
        Call->setCallingConv(CallingConv::Swift);
}

void popcorn::retarget(Module &M, Isa Target) {
  for (GlobalValue &G : M.global_values())
    if (!G.getName().starts_with("llvm."))
      G.setDSOLocal(true);

  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    F.setUWTableKind(UWTableKind::Async);
    // The neutral layout promises that a function's address ends in zero bits.
    if (isAddressTaken(F))
      F.setAlignment(std::max(F.getAlign().valueOrOne(), Align(16)));
    if (F.hasOptNone())
      readThreadPointerOnce(F, Target);
    if (Target == Isa::X86_64) {
      retargetToX86(F);
      continue;
    }
    addThreadPointer(F, [](IRBuilder<> &B) {
      return B.CreateIntrinsic(Intrinsic::thread_pointer, {}, {});
    });
    for (Instruction &I : instructions(F))
      trapWithSigill(I);
  }
}
