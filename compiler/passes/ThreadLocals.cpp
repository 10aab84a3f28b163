// SPDX-License-Identifier: GPL-2.0
//
// The thread-local variables are one block, which musl copies for each thread
// to its neutral thread pointer. Program has given each its offset. Initial
// values are left as constants, from which start-up makes the block's image.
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
  removeFromUsedLists(M, [](Constant *G) { return G->isThreadDependent(); });
  // Other units know an alias by its offset.
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases()))
    if (Alias.isThreadLocal())
      Alias.eraseFromParent();

  for (GlobalVariable &G : make_early_inc_range(M.globals())) {
    if (!G.hasAttribute(OffsetAttribute))
      continue;
    StringRef Offset = G.getAttribute(OffsetAttribute).getValueAsString();
    if (G.hasInitializer() && !G.getInitializer()->isNullValue()) {
      auto *Image = new GlobalVariable(
          M, G.getValueType(), true, GlobalValue::ExternalLinkage,
          G.getInitializer(), ThreadImagePrefix + Offset);
      Image->setVisibility(GlobalValue::HiddenVisibility);
    }
    replaceVariable(G, std::stoull(Offset.str()));
  }
}
