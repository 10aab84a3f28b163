// SPDX-License-Identifier: GPL-2.0
//
// Tells one unit what Program has found out.
//
//   declare extern_weak void @optional()
//   declare i32 @printf(...)
// becomes, with null for each use of the first,
//   declare i32 @printf(...) "popcorn-parameters"="1..." "popcorn-unwinds"

#include "Passes.h"
#include "Program.h"
#include "Runtime.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace popcorn;

static std::string describeUser(const Value &V) {
  for (const User *U : V.users()) {
    if (const auto *I = dyn_cast<Instruction>(U)) {
      std::string Text = " in '" + sourceName(*I->getFunction()).str() + "'";
      if (const DILocation *Place = I->getDebugLoc())
        Text += (" at " + Place->getFilename() + ":" + Twine(Place->getLine()))
                    .str();
      return Text;
    }
    if (isa<GlobalValue>(U))
      return " in '" + sourceName(*U).str() + "'";
    if (std::string Text = describeUser(*U); !Text.empty())
      return Text;
  }
  return "";
}

static void erase(ArrayRef<GlobalValue *> Dead) {
  for (GlobalValue *G : Dead) {
    if (auto *F = dyn_cast<Function>(G))
      F->dropAllReferences();
    else if (auto *Variable = dyn_cast<GlobalVariable>(G))
      Variable->setInitializer(nullptr);
    else
      cast<GlobalAlias>(G)->setAliasee(nullptr);
  }
  for (GlobalValue *G : Dead) {
    G->removeDeadConstantUsers();
    G->eraseFromParent();
  }
}

static void annotate(Function &F, const Fact &Known) {
  if (Known.is(Fact::AddressTaken))
    F.addFnAttr(AddressTakenAttribute);
  if (Known.is(Fact::EntryPoint))
    F.addFnAttr(EntryPointAttribute);
  if (Known.is(Fact::Unwinds))
    F.addFnAttr(UnwindsAttribute);
  if (Known.is(Fact::HasSignature))
    F.addFnAttr(ParametersAttribute,
                std::to_string(Known.Parameters) +
                    (Known.is(Fact::Variadic) ? "..." : ""));
}

static void resolve(GlobalValue &G, const Fact &Known) {
  LLVMContext &C = G.getContext();
  if (Known.is(Fact::Missing)) {
    if (G.hasExternalWeakLinkage() && !G.isThreadLocal())
      G.replaceAllUsesWith(Constant::getNullValue(G.getType()));
    else
      C.emitError(
          "undefined reference to '" + G.getName() + "'" + describeUser(G) +
          "; link the file or library that defines it, built by popcorn-clang");
  } else if (G.isThreadLocal() != Known.is(Fact::HasOffset)) {
    C.emitError("'" + G.getName() + "' is thread-local in one file and not " +
                "in another; declare it" + describeUser(G) +
                " as it is defined");
  }
  G.setLinkage(GlobalValue::ExternalLinkage);
}

void popcorn::applyFacts(Module &M, ArrayRef<Fact> Facts) {
  std::vector<GlobalValue *> Values = summarizedValues(M), Dead;
  if (Values.size() != Facts.size())
    report_fatal_error("a unit does not match its summary");
  for (auto [G, Known] : zip(Values, Facts))
    if (!Known.is(Fact::Live))
      Dead.push_back(G);
  erase(Dead);

  for (auto [G, Known] : zip(Values, Facts)) {
    if (!Known.is(Fact::Live))
      continue;
    if (G->isDeclaration())
      resolve(*G, Known);
    if (auto *F = dyn_cast<Function>(G))
      annotate(*F, Known);
    else if (auto *Variable = dyn_cast<GlobalVariable>(G))
      if (Known.is(Fact::HasOffset))
        Variable->addAttribute(OffsetAttribute, std::to_string(Known.Offset));
  }
}

void popcorn::applyOwnFacts(Module &M) {
  std::string Bytes = writeSummary(M);
  Summary Unit = readSummary(Bytes);
  SmallVector<StringRef> Roots;
  for (const Symbol &S : Unit)
    Roots.push_back(S.Name);
  applyFacts(M, Program(Unit, Roots, /*WithPoints=*/true).factsOf(0));
}
