// SPDX-License-Identifier: GPL-2.0

#include "Summary.h"
#include "Runtime.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;
using namespace popcorn;

namespace {

class Describer {
public:
  explicit Describer(const DenseMap<const Value *, uint32_t> &Indexes)
      : Indexes(Indexes) {}
  Symbol run(const GlobalValue &G);

private:
  void set(Symbol::Trait Trait, bool When) { S.Traits |= When ? Trait : 0; }
  void refer(const Value *V);
  void describeBody(const Function &F);

  const DenseMap<const Value *, uint32_t> &Indexes;
  SmallPtrSet<const Value *, 32> Seen, Called;
  Symbol S;
};

} // namespace

void Describer::refer(const Value *V) {
  const auto *C = dyn_cast<Constant>(V);
  if (!C || isa<ConstantData>(C) || !Seen.insert(C).second)
    return;
  if (auto Found = Indexes.find(C); Found != Indexes.end())
    S.References.push_back(Found->second);
  else if (!isa<GlobalValue>(C))
    for (const Value *Part : C->operand_values())
      refer(Part);
}

void Describer::describeBody(const Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  set(Symbol::CallsOrLoops, !BackEdges.empty());
  for (const Instruction &I : instructions(F)) {
    const auto *Call = dyn_cast<CallInst>(&I);
    const Function *Callee = directCallee(I);
    set(Symbol::CallsPointer, isIndirectCall(I));
    set(Symbol::CallsOrLoops,
        Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm());
    if (Indexes.contains(Callee) && Called.insert(Callee).second)
      S.Calls.push_back(Indexes.lookup(Callee));
    for (const Use &Operand : I.operands())
      if (!Callee || !Call->isCallee(&Operand))
        refer(Operand);
  }
}

Symbol Describer::run(const GlobalValue &G) {
  S.Name = G.getName();
  set(Symbol::Defined, !G.isDeclaration());
  set(Symbol::Local, G.hasLocalLinkage() || G.hasAppendingLinkage());
  set(Symbol::Weak, G.hasExternalWeakLinkage());
  set(Symbol::ThreadLocal, G.isThreadLocal());
  set(Symbol::IsAlias, isa<GlobalAlias>(G));
  if (G.isDeclaration())
    return S;
  for (const Value *Operand : G.operand_values())
    refer(Operand);

  if (const auto *F = dyn_cast<Function>(&G)) {
    set(Symbol::IsFunction, true);
    set(Symbol::InLibc, F->hasFnAttribute(LibcAttribute));
    set(Symbol::Variadic, F->isVarArg());
    S.Parameters = F->arg_size();
    describeBody(*F);
  } else if (const auto *Variable = dyn_cast<GlobalVariable>(&G)) {
    const DataLayout &DL = G.getDataLayout();
    set(Symbol::Initialized, !Variable->getInitializer()->isNullValue());
    S.Section = Variable->getSection();
    S.Size = DL.getTypeAllocSize(Variable->getValueType());
    S.Alignment = DL.getPreferredAlign(Variable).value();
  }
  return S;
}

std::vector<GlobalValue *> popcorn::summarizedValues(Module &M) {
  std::vector<GlobalValue *> Values;
  for (GlobalValue &G : M.global_values())
    if (!isa<Function>(G) || !cast<Function>(G).isIntrinsic())
      Values.push_back(&G);
  return Values;
}

std::string popcorn::writeSummary(Module &M) {
  std::vector<GlobalValue *> Values = summarizedValues(M);
  DenseMap<const Value *, uint32_t> Indexes;
  for (auto [Index, G] : enumerate(Values))
    Indexes[G] = Index;

  std::string Bytes;
  raw_string_ostream Out(Bytes);
  for (const GlobalValue *G : Values) {
    Symbol S = Describer(Indexes).run(*G);
    Out << S.Name << '\0' << S.Section << '\0';
    for (uint64_t Number : {S.Traits, S.Parameters, S.Size, S.Alignment})
      encodeULEB128(Number, Out);
    for (const auto *List : {&S.Calls, &S.References}) {
      encodeULEB128(List->size(), Out);
      for (uint32_t Index : *List)
        encodeULEB128(Index, Out);
    }
  }
  return Bytes;
}

Summary popcorn::readSummary(StringRef Bytes) {
  Summary Symbols;
  DataExtractor In(Bytes, /*IsLittleEndian=*/true, sizeof(uint64_t));
  DataExtractor::Cursor At(0);
  while (At && !In.eof(At)) {
    Symbol &S = Symbols.emplace_back();
    S.Name = In.getCStrRef(At);
    S.Section = In.getCStrRef(At);
    for (uint64_t *Number : {&S.Traits, &S.Parameters, &S.Size, &S.Alignment})
      *Number = In.getULEB128(At);
    for (auto *List : {&S.Calls, &S.References})
      for (uint64_t Left = In.getULEB128(At); Left; --Left)
        List->push_back(In.getULEB128(At));
  }
  cantFail(At.takeError());
  return Symbols;
}
