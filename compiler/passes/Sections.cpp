// SPDX-License-Identifier: GPL-2.0
//
// Puts everything that a pointer can name into sections that the link aligns.
// Data has an explicit section and alignment, and both back ends emit it in
// module order, so each section comes out the same on both ISAs. A function
// whose address is taken gets a section of its own, for the link to place.

#include "Passes.h"
#include "Runtime.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

/// Objects of this size are aligned for vector loads.
static constexpr uint64_t LargeObject = 64;

static StringRef sectionFor(const GlobalVariable &G) {
  const Constant *Value = G.getInitializer();
  if (G.isConstant())
    return Value->needsRelocation() ? ".data.rel.ro.neutral"
                                    : ".rodata.neutral";
  return Value->isNullValue() || isa<UndefValue>(Value) ? ".bss.neutral"
                                                        : ".data.neutral";
}

/// Whether the linker would merge the program's section with native contents.
static bool isStandard(StringRef Section) {
  return Section.starts_with(".text") || Section.starts_with(".rodata") ||
         Section.starts_with(".data") || Section.starts_with(".bss");
}

void popcorn::assignSections(Module &M) {
  // Nothing is optimized away from here on, and "used" would split the
  // sections.
  removeFromUsedLists(M, [](Constant *) { return true; });
  const DataLayout &DL = M.getDataLayout();
  for (GlobalVariable &G : M.globals()) {
    if (G.isDeclaration() || G.getName().starts_with("llvm."))
      continue;
    // With a symbol the link can check it, and the linker will not merge it.
    if (G.hasPrivateLinkage())
      G.setLinkage(GlobalValue::InternalLinkage);
    if (!G.hasName())
      G.setName("unnamed");
    G.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    Align Alignment = DL.getPreferredAlign(&G);
    if (!G.hasSection() || isStandard(G.getSection())) {
      G.setSection(sectionFor(G));
      if (DL.getTypeAllocSize(G.getValueType()) >= LargeObject)
        Alignment = std::max(Alignment, Align(16));
    }
    G.setAlignment(Alignment);
  }

  unsigned Count = 0;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    F.removeDeadConstantUsers();
    F.setSection(
        isAddressTaken(F) ? (AlignedSectionPrefix + Twine(Count++)).str() : "");
  }
}
