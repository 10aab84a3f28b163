// SPDX-License-Identifier: GPL-2.0
//
// Gathers the thread-local variables into one block, which musl copies for each
// thread to its neutral thread pointer. @__popcorn_tls describes the block.
//
//   %p = call ptr @llvm.threadlocal.address.p0(ptr @counter)
// becomes
//   %tls = load ptr, STATE(LIBC_TP)
//   %p = getelementptr i8, ptr %tls, i64 OFFSET

#include "Passes.h"
#include "Runtime.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace popcorn;

static void replaceVariable(GlobalVariable &G, uint64_t Offset) {
  convertUsersOfConstantsToInstructions({&G});
  while (!G.use_empty()) {
    Use &U = *G.use_begin();
    IRBuilder<> B(usePoint(U));
    Value *Block = B.CreateLoad(
        B.getPtrTy(), stateField(G.getContext(), POPCORN_STATE_LIBC_TP), "tls");
    Value *Address = addBytes(B, Block, Offset);
    auto *Call = dyn_cast<IntrinsicInst>(U.getUser());
    if (Call && Call->getIntrinsicID() == Intrinsic::threadlocal_address) {
      Call->replaceAllUsesWith(Address);
      Call->eraseFromParent();
    } else {
      setOperand(U, Address);
    }
  }
  G.eraseFromParent();
}

void popcorn::lowerThreadLocals(Module &M) {
  LLVMContext &C = M.getContext();
  const DataLayout &DL = M.getDataLayout();
  removeFromUsedLists(M, [](Constant *G) { return G->isThreadDependent(); });
  SmallVector<GlobalVariable *> Variables;
  for (GlobalVariable &G : M.globals())
    if (G.isThreadLocal() && !G.isDeclaration())
      Variables.push_back(&G);
  // A new block is all zeros, so the image can stop where those variables
  // start.
  std::stable_partition(Variables.begin(), Variables.end(), [](auto *G) {
    return !G->getInitializer()->isNullValue();
  });

  SmallVector<Constant *> Fields;
  uint64_t ImageSize = 0, Size = 0;
  Align Alignment;
  for (GlobalVariable *G : Variables) {
    uint64_t Offset = alignTo(Size, DL.getPreferredAlign(G));
    Alignment = std::max(Alignment, DL.getPreferredAlign(G));
    Size = Offset + DL.getTypeAllocSize(G->getValueType());
    if (!G->getInitializer()->isNullValue()) {
      Fields.push_back(Constant::getNullValue(
          ArrayType::get(Type::getInt8Ty(C), Offset - ImageSize)));
      Fields.push_back(G->getInitializer());
      ImageSize = Size;
    }
    replaceVariable(*G, Offset);
  }

  auto Define = [&](Constant *Value, StringRef Name) {
    return new GlobalVariable(M, Value->getType(), true,
                              GlobalValue::InternalLinkage, Value, Name);
  };
  auto Word = [&](uint64_t N) {
    return ConstantInt::get(Type::getInt64Ty(C), N);
  };
  GlobalVariable *Image =
      Define(ConstantStruct::getAnon(C, Fields, /*Packed=*/true), "tls.image");
  GlobalVariable *Declared = M.getNamedGlobal("__popcorn_tls");
  GlobalVariable *Description =
      Define(ConstantStruct::getAnon(
                 {Image, Word(ImageSize), Word(Size), Word(Alignment.value())}),
             "__popcorn_tls");
  if (Declared) {
    Description->takeName(Declared);
    Declared->replaceAllUsesWith(Description);
    Declared->eraseFromParent();
  }
}
