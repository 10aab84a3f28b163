// SPDX-License-Identifier: GPL-2.0
//
// Keeps the variables in a program's own sections, which __start_SECTION
// reaches without naming them.
//
//   @entry = internal global i32 1, section "table"
// gains
//   @llvm.compiler.used = appending global [1 x ptr] [ptr @entry]

#include "Passes.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

void popcorn::keepSections(Module &M) {
  SmallVector<GlobalValue *> Kept;
  for (GlobalVariable &G : M.globals())
    if (!G.isDeclaration() && G.hasSection() &&
        !G.getName().starts_with("llvm."))
      Kept.push_back(&G);
  if (!Kept.empty())
    appendToCompilerUsed(M, Kept);
}
