// SPDX-License-Identifier: GPL-2.0
//
// A migration point costs one test of the poll word. All else is cold:
//
//   br STATE(POLL) & KIND, label %asked, label %continue
//   asked:  br STATE(COUNTDOWN)-- < 1, label %stop, label %continue
//
// At a function's entry the kernel can ask for less than every point: for the
// functions that a bitmap names, and for the entry at which a count runs out.

#include "Polls.h"
#include "Runtime.h"

using namespace llvm;
using namespace popcorn;

/// Decrements a field of the state, and tells whether it had run out.
static Value *countDown(IRBuilder<> &B, int Field, const Twine &Name) {
  Value *Left = loadState(B, B.getInt64Ty(), Field, Name);
  storeState(B, B.CreateSub(Left, B.getInt64(1)), Field);
  return B.CreateICmpSLT(Left, B.getInt64(1));
}

enum RecordField : uint8_t { EnteredField, ChosenByteField, ChosenMaskField };

Constant *popcorn::entryRecord(LLVMContext &C, uint32_t Number) {
  IRBuilder<> B(C);
  uint32_t Bit = Number % POPCORN_CHOSEN_BITS;
  int Byte = POPCORN_STATE_CHOSEN + static_cast<int>(Bit / 8);
  return ConstantStruct::getAnon({B.getInt32(Number + 1),
                                  ConstantInt::getSigned(B.getInt16Ty(), Byte),
                                  B.getInt8(1U << Bit % 8)});
}

/// Volatile, so that it stays on the cold path.
static Value *loadRecord(IRBuilder<> &B, uint32_t Index, RecordField Field) {
  Type *Ty = entryRecord(B.getContext(), 0)->getType();
  Constant *Table = B.GetInsertBlock()->getModule()->getOrInsertGlobal(
      EntryTable, ArrayType::get(Ty, 0));
  return B.CreateLoad(Ty->getStructElementType(Field),
                      B.CreateConstGEP2_32(Ty, Table, Index, Field),
                      /*isVolatile=*/true);
}

void Polls::pickEntry(IRBuilder<> &B, Value *Poll, BasicBlock *Stop,
                      BasicBlock *Continue) {
  Function *F = Stop->getParent();
  Names += sourceName(*F);
  Names += '\0';
  uint32_t Index = Count++;

  Value *Where = B.CreateIntToPtr(
      B.CreateSExt(loadRecord(B, Index, ChosenByteField), B.getInt64Ty()),
      B.getPtrTy(POPCORN_STATE_SPACE));
  Value *Byte = B.CreateLoad(B.getInt8Ty(), Where, /*isVolatile=*/true);
  Value *Chosen =
      B.CreateAnd(Byte, loadRecord(B, Index, ChosenMaskField), "chosen");
  Value *Named = B.CreateIsNotNull(
      B.CreateOr(Chosen, B.CreateAnd(Poll, POPCORN_POINT_ENTRY)));
  Value *Sampled = countDown(B, POPCORN_STATE_SKIP, "skip");
  auto *Picked = BasicBlock::Create(B.getContext(), "picked", F, Stop);
  B.CreateCondBr(B.CreateOr(Named, Sampled), Picked, Continue);
  B.SetInsertPoint(Picked);
  storeState(B, loadRecord(B, Index, EnteredField), POPCORN_STATE_ENTERED);
}

void Polls::emit(IRBuilder<> &B, unsigned Kind, BasicBlock *Stop,
                 BasicBlock *Continue) {
  LLVMContext &C = B.getContext();
  bool AtEntry = Kind == POPCORN_POINT_ENTRY;
  auto *Asked = BasicBlock::Create(C, "asked", Stop->getParent(), Stop);
  Value *Poll = loadState(B, B.getInt8Ty(), POPCORN_STATE_POLL, "poll");
  Value *Asking = B.CreateAnd(Poll, AtEntry ? Kind | POPCORN_POINT_SOME : Kind);
  B.CreateCondBr(B.CreateIsNotNull(Asking), Asked, Continue, rarely(C));
  B.SetInsertPoint(Asked);
  // A second load keeps the first one's register free on the hot path.
  if (AtEntry)
    pickEntry(B, loadState(B, B.getInt8Ty(), POPCORN_STATE_POLL), Stop,
              Continue);
  // The countdown lets the runtime pass over requests, as in a signal handler.
  B.CreateCondBr(countDown(B, POPCORN_STATE_COUNTDOWN, "left"), Stop, Continue);
}

void Polls::emitNames(Module &M) const {
  if (Names.empty())
    return;
  Constant *Text = ConstantDataArray::getString(M.getContext(), Names, false);
  auto *G = new GlobalVariable(M, Text->getType(), true,
                               GlobalValue::ExternalLinkage, Text, EntryNames);
  G->setVisibility(GlobalValue::HiddenVisibility);
  G->setSection(".rodata.popcorn_names");
}
