// SPDX-License-Identifier: GPL-2.0
//
// Passes variable arguments in a buffer, laid out as AArch64's stack arguments.
// clang has expanded va_arg for AArch64 already; va_start makes a list whose
// registers are used up, so that it reads everything from the buffer.
//
//   call i32 (ptr, ...) @printf(ptr %format, i32 %a, double %b)
// becomes
//   %varargs = alloca [48 x i8]       ; %a at 0, %b at 8, then zeros
//   call i32 @printf(ptr %format, ptr %varargs)

#include "Passes.h"
#include "Runtime.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace popcorn;

static constexpr uint64_t SlotSize = 8;
static constexpr uint64_t ListSize = 32;

// syscall(), fcntl() and their like read up to six arguments, however few they
// were given, and hand them to the kernel. Those must not be stale stack.
static constexpr uint64_t SmallestBuffer = 6 * SlotSize;

static Value *noArguments(Module &M) {
  auto *Ty = ArrayType::get(Type::getInt8Ty(M.getContext()), SmallestBuffer);
  return M.getOrInsertGlobal("no.varargs", Ty, [&] {
    auto *G = new GlobalVariable(M, Ty, true, GlobalValue::InternalLinkage,
                                 Constant::getNullValue(Ty), "no.varargs");
    G->setAlignment(Align(16));
    return G;
  });
}

static AllocaInst *pack(IRBuilder<> &B, CallInst &Call, unsigned Fixed) {
  const DataLayout &DL = Call.getDataLayout();
  SmallVector<std::pair<Value *, uint64_t>> Slots;
  uint64_t Size = 0;
  for (unsigned I = Fixed; I < Call.arg_size(); ++I) {
    Value *Arg = Call.getArgOperand(I);
    if (Arg->getType()->isIntegerTy() &&
        Arg->getType()->getIntegerBitWidth() < 64)
      Arg = B.CreateZExt(Arg, B.getInt64Ty());
    Size = alignTo(Size, Call.getParamStackAlign(I).value_or(
                             DL.getABITypeAlign(Arg->getType())));
    Slots.emplace_back(Arg, Size);
    Size += alignTo(DL.getTypeAllocSize(Arg->getType()), SlotSize);
  }

  BasicBlock &Entry = Call.getFunction()->getEntryBlock();
  auto *Ty = ArrayType::get(B.getInt8Ty(), std::max(Size, SmallestBuffer));
  AllocaInst *Buffer =
      IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty, nullptr, "varargs");
  Buffer->setAlignment(Align(16));
  B.CreateLifetimeStart(Buffer);
  for (auto [Arg, Offset] : Slots)
    B.CreateAlignedStore(Arg, addBytes(B, Buffer, Offset), Align(SlotSize));
  if (Size < SmallestBuffer)
    B.CreateMemSet(addBytes(B, Buffer, Size), B.getInt8(0),
                   SmallestBuffer - Size, Align(SlotSize));
  return Buffer;
}

/// How many fixed parameters the callee has, and whether it is variadic. Old C
/// calls functions by the wrong type, so the definition decides if it is known.
static std::pair<unsigned, bool> signatureOf(const CallInst &Call) {
  const Function *Callee = directCallee(Call);
  if (Callee && Callee->hasFnAttribute(ParametersAttribute)) {
    StringRef Text =
        Callee->getFnAttribute(ParametersAttribute).getValueAsString();
    unsigned Count = 0;
    Text.consumeInteger(10, Count);
    return {Count, !Text.empty()};
  }
  FunctionType *Ty = Callee && !Callee->isDeclaration()
                         ? Callee->getFunctionType()
                         : Call.getFunctionType();
  return {Ty->getNumParams(), Ty->isVarArg()};
}

static void rewriteCall(CallInst &Call) {
  auto [Parameters, Variadic] = signatureOf(Call);
  if (!Variadic && !Call.getFunctionType()->isVarArg())
    return;
  unsigned Fixed = std::min(Parameters, Call.arg_size());

  IRBuilder<> B(&Call);
  SmallVector<Value *> Args(Call.arg_begin(), Call.arg_begin() + Fixed);
  AllocaInst *Buffer = nullptr;
  if (Variadic && Fixed < Call.arg_size()) {
    Buffer = pack(B, Call, Fixed);
    Args.push_back(Buffer);
  } else if (Variadic) {
    Args.push_back(noArguments(*Call.getModule()));
  }

  SmallVector<Type *> Types;
  for (Value *Arg : Args)
    Types.push_back(Arg->getType());
  CallInst *New = B.CreateCall(FunctionType::get(Call.getType(), Types, false),
                               Call.getCalledOperand(), Args);
  AttributeList Old = Call.getAttributes();
  SmallVector<AttributeSet> Params;
  for (unsigned I = 0; I < Fixed; ++I)
    Params.push_back(Old.getParamAttrs(I));
  New->setAttributes(AttributeList::get(B.getContext(), Old.getFnAttrs(),
                                        Old.getRetAttrs(), Params));
  New->removeFnAttr(Attribute::Memory);
  New->setCallingConv(Call.getCallingConv());
  if (Buffer)
    B.CreateLifetimeEnd(Buffer);
  New->takeName(&Call);
  Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
}

static void addBufferParameter(Function &Old) {
  SmallVector<Type *> Types(Old.getFunctionType()->params());
  Types.push_back(PointerType::getUnqual(Old.getContext()));
  Function *New = Function::Create(
      FunctionType::get(Old.getReturnType(), Types, false), Old.getLinkage());
  Old.getParent()->getFunctionList().insert(Old.getIterator(), New);
  New->copyAttributesFrom(&Old);
  New->removeFnAttr(Attribute::Memory);
  New->copyMetadata(&Old, 0);
  New->takeName(&Old);
  New->setIsNewDbgInfoFormat(Old.IsNewDbgInfoFormat);
  New->splice(New->begin(), &Old);
  for (auto [From, To] : zip(Old.args(), New->args())) {
    From.replaceAllUsesWith(&To);
    To.takeName(&From);
  }
  New->getArg(Old.arg_size())->setName("varargs");
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

static void lowerListOperation(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  if (auto *Start = dyn_cast<VAStartInst>(&Call)) {
    Function *F = Call.getFunction();
    B.CreateMemSet(Start->getArgList(), B.getInt8(0), ListSize, Align(8));
    B.CreateStore(F->getArg(F->arg_size() - 1), Start->getArgList());
  } else if (auto *Copy = dyn_cast<VACopyInst>(&Call)) {
    B.CreateMemCpy(Copy->getDest(), Align(8), Copy->getSrc(), Align(8),
                   ListSize);
  } else if (!isa<VAEndInst>(Call)) {
    return;
  }
  Call.eraseFromParent();
}

void popcorn::lowerVariadics(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I))
        if (!isa<IntrinsicInst>(Call) && !Call->isInlineAsm())
          rewriteCall(*Call);

  for (Function &F : make_early_inc_range(M))
    if (F.isVarArg() && !F.isDeclaration())
      addBufferParameter(F);

  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<IntrinsicInst>(&I))
        lowerListOperation(*Call);
}
