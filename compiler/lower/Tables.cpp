// SPDX-License-Identifier: GPL-2.0

#include "Tables.h"
#include "Polls.h"
#include "Runtime.h"

using namespace llvm;
using namespace popcorn;

static GlobalVariable *define(Module &M, Constant *Value, const Twine &Name) {
  auto *G = new GlobalVariable(M, Value->getType(), true,
                               GlobalValue::ExternalLinkage, Value, Name);
  G->setVisibility(GlobalValue::HiddenVisibility);
  return G;
}

void popcorn::describeThreadBlock(Module &M, const ThreadBlock &Block) {
  IRBuilder<> B(M.getContext());
  SmallVector<Constant *> Fields{
      B.getInt64(Block.ImageSize), B.getInt64(Block.Size),
      B.getInt64(Block.Alignment), B.getInt64(Block.Pieces.size())};
  for (auto [Offset, Size] : Block.Pieces) {
    std::string Name = (ThreadImagePrefix + Twine(Offset)).str();
    Fields.append({M.getOrInsertGlobal(Name, B.getInt8Ty()), B.getInt64(Offset),
                   B.getInt64(Size)});
  }
  define(M, ConstantStruct::getAnon(Fields), "__popcorn_tls");
}

void popcorn::numberEntries(Module &M, ArrayRef<EntryList> Lists) {
  LLVMContext &C = M.getContext();
  std::string Names;
  uint32_t Number = 0;
  for (const EntryList &List : Lists) {
    SmallVector<Constant *> Records;
    for (size_t Left = List.Names.count('\0'); Left; --Left)
      Records.push_back(entryRecord(C, Number++));
    if (Records.empty())
      continue;
    auto *Ty = ArrayType::get(Records.front()->getType(), Records.size());
    define(M, ConstantArray::get(Ty, Records), List.Table);
    Names += List.Names;
  }
  if (!Names.empty())
    define(M, ConstantDataArray::getString(C, Names, false), EntryNames)
        ->setSection(".rodata.popcorn_names");
}
