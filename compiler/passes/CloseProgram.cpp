// SPDX-License-Identifier: GPL-2.0
//
// Makes the linked bitcode a closed world: everything is internal but what the
// native layer refers to, nothing has two names or depends on a CPU, and what
// is still undefined is an error here, before time is spent on optimizing.

#include "Passes.h"
#include "Runtime.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace popcorn;

static bool isExported(StringRef Name) {
  return Name == "__popcorn_main" || Name == "__popcorn_actions" ||
         Name == "__cancel" || is_contained(BlockFunctions, Name);
}

/// Whether a later step, the native layer or the linker script defines it.
static bool isDefinedLater(StringRef Name, const StringSet<> &Sections) {
  static constexpr StringLiteral Names[] = {"setjmp",
                                            "_setjmp",
                                            "sigsetjmp",
                                            "__sigsetjmp",
                                            "__cp_begin",
                                            "__cp_end",
                                            "__cp_cancel",
                                            "__init_array_start",
                                            "__init_array_end",
                                            "__fini_array_start",
                                            "__fini_array_end",
                                            "__ehdr_start",
                                            "__executable_start",
                                            "__bss_start",
                                            "_edata",
                                            "_end"};
  if (Name.consume_front("__start_") || Name.consume_front("__stop_"))
    return Sections.contains(Name);
  return Name.starts_with("__popcorn_") || Name.starts_with("llvm.") ||
         is_contained(Names, Name);
}

static std::string describeUser(const Value &V) {
  for (const User *U : V.users()) {
    if (const auto *I = dyn_cast<Instruction>(U)) {
      std::string Text = " in '" + I->getFunction()->getName().str() + "'";
      if (const DILocation *Place = I->getDebugLoc())
        Text += (" at " + Place->getFilename() + ":" + Twine(Place->getLine()))
                    .str();
      return Text;
    }
    if (isa<GlobalValue>(U))
      return " in '" + U->getName().str() + "'";
    if (std::string Text = describeUser(*U); !Text.empty())
      return Text;
  }
  return "";
}

static void resolveUndefined(Module &M) {
  StringSet<> Sections;
  for (const GlobalVariable &G : M.globals())
    Sections.insert(G.getSection());

  for (GlobalObject &G : M.global_objects()) {
    if (!G.isDeclaration() || G.use_empty())
      continue;
    if (isDefinedLater(G.getName(), Sections))
      G.setLinkage(GlobalValue::ExternalLinkage);
    else if (G.hasExternalWeakLinkage() && !G.isThreadLocal())
      G.replaceAllUsesWith(Constant::getNullValue(G.getType()));
    else
      M.getContext().emitError(
          "undefined reference to '" + G.getName() + "'" + describeUser(G) +
          "; link the file or library that defines it, built by popcorn-clang");
  }
}

void popcorn::closeProgram(Module &M) {
  removeFromUsedLists(M, [](Constant *C) { return isa<GlobalAlias>(C); });
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    if (isExported(Alias.getName()))
      continue;
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }

  SmallVector<GlobalValue *> InSections;
  for (GlobalObject &G : M.global_objects()) {
    if (G.isDeclaration() || G.getName().starts_with("llvm."))
      continue;
    G.setComdat(nullptr);
    G.setVisibility(GlobalValue::DefaultVisibility);
    G.setLinkage(isExported(G.getName()) ? GlobalValue::ExternalLinkage
                                         : GlobalValue::InternalLinkage);
    G.setDSOLocal(true);
    // __start_SECTION reaches these without naming them.
    if (isa<GlobalVariable>(G) && G.hasSection())
      InSections.push_back(&G);
  }
  if (!InSections.empty())
    appendToCompilerUsed(M, InSections);

  for (Function &F : M)
    for (const char *Name : {"target-cpu", "target-features", "tune-cpu"})
      F.removeFnAttr(Name);

  ModuleAnalysisManager Unused;
  GlobalDCEPass().run(M, Unused);
  resolveUndefined(M);
}
