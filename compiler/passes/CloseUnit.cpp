// SPDX-License-Identifier: GPL-2.0
//
// Applies the link's choice of definitions to one unit. Nothing can be replaced
// at run time, so what is left is strong, hidden and free of any CPU.
//
//   @flush = weak alias void (), ptr @dummy    ; another unit's was chosen
//   define weak void @exit() { call void @flush() }
// becomes
//   declare hidden void @flush()
//   define hidden void @exit() { call void @flush() }

#include "Passes.h"
#include "Runtime.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

/// The old definition stays, without its name, for the aliases that it has.
static void giveWay(GlobalValue &Old) {
  Module &M = *Old.getParent();
  GlobalValue *New = nullptr;
  if (auto *Ty = dyn_cast<FunctionType>(Old.getValueType()))
    New = Function::Create(Ty, GlobalValue::ExternalLinkage, "", M);
  else
    New = new GlobalVariable(M, Old.getValueType(), false,
                             GlobalValue::ExternalLinkage, nullptr, "", nullptr,
                             Old.getThreadLocalMode());
  New->takeName(&Old);
  Old.setName(New->getName() + ".replaced");
  Old.setLinkage(GlobalValue::InternalLinkage);
  Old.replaceUsesWithIf(New,
                        [](Use &U) { return !isa<GlobalAlias>(U.getUser()); });
}

void popcorn::closeUnit(Module &M, ArrayRef<StringRef> Overridden) {
  removeFromUsedLists(M, [](Constant *C) { return isa<GlobalAlias>(C); });
  for (StringRef Name : Overridden)
    if (GlobalValue *G = M.getNamedValue(Name))
      if (!G->isDeclarationForLinker() && !G->hasLocalLinkage())
        giveWay(*G);
  for (GlobalAlias &Alias : M.aliases())
    Alias.replaceAllUsesWith(Alias.getAliasee());

  for (GlobalValue &G : M.global_values()) {
    if (G.getName().starts_with("llvm."))
      continue;
    if (auto *Object = dyn_cast<GlobalObject>(&G))
      Object->setComdat(nullptr);
    if (!G.isDeclaration() && G.isWeakForLinker())
      G.setLinkage(GlobalValue::ExternalLinkage);
    if (!G.hasLocalLinkage())
      G.setVisibility(GlobalValue::HiddenVisibility);
  }

  for (Function &F : M)
    for (const char *Name : {"target-cpu", "target-features", "tune-cpu"})
      F.removeFnAttr(Name);
}
