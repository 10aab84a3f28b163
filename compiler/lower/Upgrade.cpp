// SPDX-License-Identifier: GPL-2.0

#include "Upgrade.h"
#include "Passes.h"
#include "Support.h"
#include "llvm/Analysis/ModuleSummaryAnalysis.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace popcorn;

std::unique_ptr<MemoryBuffer> popcorn::upgrade(MemoryBufferRef Bitcode) {
  StringRef Label = Bitcode.getBufferIdentifier();
  BitcodeLTOInfo Info = orFail(getBitcodeLTOInfo(Bitcode), Label);
  if (Info.IsThinLTO && !Info.UnifiedLTO)
    return nullptr;

  LLVMContext Context;
  std::unique_ptr<Module> M = orFail(parseBitcodeFile(Bitcode, Context), Label);
  lowerMathCalls(*M);
  keepSections(*M);
  M->setModuleFlag(Module::Error, "ThinLTO", 1U);
  M->setModuleFlag(Module::Error, "EnableSplitLTOUnit", 0U);
  M->setModuleFlag(Module::Error, "UnifiedLTO", 0U);

  ProfileSummaryInfo Profile(*M);
  ModuleSummaryIndex Index = buildModuleSummaryIndex(*M, nullptr, &Profile);
  std::string Result;
  raw_string_ostream Out(Result);
  WriteBitcodeToFile(*M, Out, /*ShouldPreserveUseListOrder=*/false, &Index,
                     /*GenerateHash=*/true);
  return MemoryBuffer::getMemBufferCopy(Result, Label);
}
