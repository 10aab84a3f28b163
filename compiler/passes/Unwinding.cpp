// SPDX-License-Identifier: GPL-2.0
//
// Lets a thread leave its native stack, and come back on either ISA. A "site"
// is a migration point, or a call that may reach one. Each gets a cold path
// that appends the live values to the thread's save area and returns:
//
//   %r = call i32 @g()
//   br STATE(UNWINDING), label %save, label %continue
//   save:  (store the live values); (store function, site and size); ret poison
//
// and the function gets a clone that loads them again:
//
//   define void @f.resume(ptr %saved) {
//     switch SITE(%saved): (load the values); %r = STATE(RESULT); br %continue
//
// A clone stores its result in the state, for the next frame's clone.
//
// Most values are live at many sites. So sites whose frames start alike share
// the code that stores and loads that part, which makes a tree of blocks.

#include "Passes.h"
#include "Polls.h"
#include "Reentry.h"
#include "ResumeClone.h"
#include "Runtime.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace popcorn;

// struct frame of the runtime: a 32-bit function, a 16-bit site, and a 16-bit
// size in words. In a function that calls setjmp(), the anchor comes next.
static constexpr uint64_t HeaderSize = 8;
static constexpr unsigned SiteOffset = 4, WordsOffset = 6;
static constexpr size_t MostSites = UINT16_MAX;

// In a clone a value needs a phi at every site where it is live, and the back
// end's time grows with their square. One that is live at many and used at few
// would be spilled anyway, so it stays in memory from the start.
static constexpr size_t ManySites = 16, SitesPerUse = 4;

namespace {

struct Site {
  CallInst *Call; // null for a migration point
  BasicBlock *Save, *Continue;
  ValueList Values = {};
  uint32_t Number = 0;
};

/// A clone while its entry is being built.
struct Resumption {
  Value *frame() const { return Clone->getArg(0); }

  Function *Clone = nullptr;
  Value *Number = nullptr;
  ValueToValueMapTy Map;
  Redefinitions Values;
};

class FunctionUnwinder {
public:
  FunctionUnwinder(Function &F, Polls &Polling);
  void run();

private:
  bool needsNoFrame(CallInst &Call);
  void addSite(CallInst &Call);
  void layOutFrames();
  BasicBlock *emitExit(Constant *Entry);
  void emitSaves(ArrayRef<Site> Group, size_t Done, uint64_t Offset,
                 BasicBlock *Next);
  BasicBlock *emitLoads(Resumption &R, ArrayRef<Site> Group, size_t Done,
                        uint64_t Offset);
  Value *anchor() const { return Land->getArgOperand(1); }
  Function *emitClone();
  void emitReturn(IRBuilder<> &B);
  void refuse(const Twine &Why);

  Function &F;
  LLVMContext &C;
  Polls &Polling;
  CallInst *Land;
  std::vector<Site> Sites;
  ValueList SeldomUsed;
};

} // namespace

static CallInst *findLand(Function &F) {
  for (Instruction &I : F.getEntryBlock())
    if (isCallTo(I, LandFunction))
      return cast<CallInst>(&I);
  return nullptr;
}

static bool isSite(const Instruction &I) {
  const Function *Callee = directCallee(I);
  return isIndirectCall(I) || isCallTo(I, PointMarker) ||
         (Callee && Callee->hasFnAttribute(UnwindsAttribute));
}

/// Promises that an early return with no value would break.
template <typename Callable> static void dropPromises(Callable &Subject) {
  AttributeMask OfResult;
  for (Attribute::AttrKind Kind :
       {Attribute::NoUndef, Attribute::NonNull, Attribute::Dereferenceable,
        Attribute::DereferenceableOrNull, Attribute::NoAlias})
    OfResult.addAttribute(Kind);
  Subject.removeRetAttrs(OfResult);
  for (Attribute::AttrKind Kind :
       {Attribute::NoReturn, Attribute::AllocKind, Attribute::AllocSize})
    Subject.removeFnAttr(Kind);
  for (unsigned I = 0; I < Subject.arg_size(); ++I) {
    Subject.removeParamAttr(I, Attribute::Returned);
    Subject.removeParamAttr(I, Attribute::NoCapture);
  }
}

FunctionUnwinder::FunctionUnwinder(Function &F, Polls &Polling)
    : F(F), C(F.getContext()), Polling(Polling), Land(findLand(F)) {}

void FunctionUnwinder::refuse(const Twine &Why) {
  C.emitError("cannot unwind '" + F.getName() + "': " + Why);
}

void FunctionUnwinder::emitReturn(IRBuilder<> &B) {
  Type *Ty = F.getReturnType();
  B.CreateRet(Ty->isVoidTy() ? nullptr : PoisonValue::get(Ty));
}

/// After a tail call, or one that cannot return, there is nothing to resume.
bool FunctionUnwinder::needsNoFrame(CallInst &Call) {
  Instruction *Next = Call.getNextNonDebugInstruction();
  if (isa<UnreachableInst>(Next) && !Land) {
    IRBuilder<> B(Next);
    emitReturn(B);
    Next->eraseFromParent();
    return true;
  }

  auto *Branch = dyn_cast<BranchInst>(Next);
  bool Onward = Branch && Branch->isUnconditional();
  if (Onward)
    Next = Branch->getSuccessor(0)->getFirstNonPHIOrDbg();
  auto *Return = dyn_cast<ReturnInst>(Next);
  if (!Return)
    return false;
  const Value *Result = Return->getReturnValue();
  if (Result && Onward)
    Result = Result->DoPHITranslation(Return->getParent(), Call.getParent());
  return !Result || Result == &Call;
}

void FunctionUnwinder::addSite(CallInst &Call) {
  BasicBlock *Block = Call.getParent();
  BasicBlock *Continue = Block->splitBasicBlock(Call.getNextNode(), "continue");
  auto *Save = BasicBlock::Create(C, "save", &F);
  Block->getTerminator()->eraseFromParent();
  IRBuilder<> B(Block);
  B.SetCurrentDebugLocation(Call.getDebugLoc());

  if (!isCallTo(Call, PointMarker)) {
    Value *Flag =
        loadState(B, B.getInt8Ty(), POPCORN_STATE_UNWINDING, "unwinding");
    B.CreateCondBr(B.CreateIsNotNull(Flag), Save, Continue, rarely(C));
    Sites.push_back({&Call, Save, Continue});
    return;
  }

  Polling.emit(B, cast<ConstantInt>(Call.getArgOperand(0))->getZExtValue(),
               Save, Continue);
  Call.eraseFromParent();
  Sites.push_back({nullptr, Save, Continue});
}

/// Orders each site's values with the most often live first, and the sites so
/// that those whose frames start alike are neighbours.
void FunctionUnwinder::layOutFrames() {
  SmallVector<BasicBlock *> Blocks;
  for (const Site &S : Sites)
    Blocks.push_back(S.Continue);
  MapVector<Value *, size_t> Counts;
  for (auto [S, Values] : zip(Sites, liveInto(F, Blocks))) {
    erase(Values, S.Call);
    if (Land && !is_contained(Values, anchor()))
      Values.push_back(anchor());
    for (Value *V : Values)
      ++Counts[V];
    S.Values = std::move(Values);
  }
  for (auto [V, Count] : Counts)
    if (Count > ManySites && !V->hasNUsesOrMore(Count / SitesPerUse))
      SeldomUsed.push_back(V);
  if (Land)
    Counts[anchor()] = SIZE_MAX;

  auto Sorted = Counts.takeVector();
  stable_sort(Sorted, [](auto &A, auto &B) { return A.second > B.second; });
  DenseMap<Value *, size_t> Rank;
  for (auto [Index, Entry] : enumerate(Sorted))
    Rank[Entry.first] = Index;
  auto Before = [&](Value *A, Value *B) { return Rank[A] < Rank[B]; };
  for (Site &S : Sites)
    sort(S.Values, Before);
  stable_sort(Sites, [&](const Site &A, const Site &B) {
    return std::lexicographical_compare(A.Values.begin(), A.Values.end(),
                                        B.Values.begin(), B.Values.end(),
                                        Before);
  });
  for (auto [Index, S] : enumerate(Sites))
    S.Number = Index + 1;
}

/// The values that all of \p Group have after the \p Done that are dealt with.
static ArrayRef<Value *> sharedValues(ArrayRef<Site> Group, size_t Done) {
  ArrayRef<Value *> First = ArrayRef(Group.front().Values).drop_front(Done);
  ArrayRef<Value *> Last = ArrayRef(Group.back().Values).drop_front(Done);
  return {First.begin(),
          std::mismatch(First.begin(), First.end(), Last.begin(), Last.end())
              .first};
}

/// Splits \p Group by the value after the first \p Done. A site with no more
/// values stands alone.
static SmallVector<ArrayRef<Site>> subgroups(ArrayRef<Site> Group,
                                             size_t Done) {
  SmallVector<ArrayRef<Site>> Result;
  while (!Group.empty()) {
    const ValueList &First = Group.front().Values;
    Result.push_back(First.size() == Done
                         ? Group.take_front()
                         : Group.take_while([&](const Site &S) {
                             return S.Values[Done] == First[Done];
                           }));
    Group = Group.drop_front(Result.back().size());
  }
  return Result;
}

/// Each group stores what it shares, and goes on to \p Next for the rest.
void FunctionUnwinder::emitSaves(ArrayRef<Site> Group, size_t Done,
                                 uint64_t Offset, BasicBlock *Next) {
  ArrayRef<Value *> Shared = sharedValues(Group, Done);
  Record Saved(F.getDataLayout(), Shared, Offset);
  bool Alone = Group.size() == 1;
  if (Alone || !Shared.empty()) {
    IRBuilder<> B(Alone ? Group.front().Save
                        : BasicBlock::Create(C, "save.shared", &F));
    Value *Cursor = loadState(B, B.getPtrTy(), POPCORN_STATE_SAVE_CURSOR);
    if (Alone)
      B.CreateStore(B.getInt32(Group.front().Number | Saved.end() / 8 << 16),
                    addBytes(B, Cursor, SiteOffset), /*isVolatile=*/true);
    Saved.store(B, Cursor);
    Next = B.CreateBr(Next)->getParent();
  }
  if (!Alone)
    for (ArrayRef<Site> Part : subgroups(Group, Done + Shared.size()))
      emitSaves(Part, Done + Shared.size(), Saved.end(), Next);
  else if (Saved.end() > POPCORN_GUARD_SIZE)
    refuse("over " + Twine(POPCORN_GUARD_SIZE) +
           " bytes of values are live at one call; split the function");
}

/// The block that completes a frame and returns. The function's number is the
/// place of its \p Entry in the table, which only the linker knows.
BasicBlock *FunctionUnwinder::emitExit(Constant *Entry) {
  IRBuilder<> B(BasicBlock::Create(C, "unwind", &F));
  storeState(B, B.getInt8(1), POPCORN_STATE_UNWINDING);
  Value *Cursor = loadState(B, B.getPtrTy(), POPCORN_STATE_SAVE_CURSOR);
  Constant *Table = F.getParent()->getOrInsertGlobal(
      "__popcorn_resume_table", ArrayType::get(B.getInt32Ty(), 0));
  Value *Index = B.CreatePtrDiff(B.getInt32Ty(), Entry, Table);
  B.CreateStore(B.CreateTrunc(Index, B.getInt32Ty()), Cursor,
                /*isVolatile=*/true);
  Value *Words = B.CreateLoad(B.getInt16Ty(), addBytes(B, Cursor, WordsOffset),
                              /*isVolatile=*/true);
  Value *End =
      B.CreateGEP(B.getInt64Ty(), Cursor, B.CreateZExt(Words, B.getInt64Ty()));
  storeState(B, End, POPCORN_STATE_SAVE_CURSOR);
  emitReturn(B);
  return B.GetInsertBlock();
}

/// The mirror of emitSaves(): loads what the group shares, then picks a part.
BasicBlock *FunctionUnwinder::emitLoads(Resumption &R, ArrayRef<Site> Group,
                                        size_t Done, uint64_t Offset) {
  auto *Block = BasicBlock::Create(C, "resume", R.Clone);
  IRBuilder<> B(Block);
  ArrayRef<Value *> Shared = sharedValues(Group, Done);
  Record Saved(F.getDataLayout(), Shared, Offset);
  for (auto [V, At] : Saved.fields())
    R.Values.add(R.Map[V], Record::load(B, V->getType(), R.frame(), At));

  if (Group.size() == 1) {
    CallInst *Call = Group.front().Call;
    if (Call && !Call->use_empty())
      R.Values.add(R.Map[Call],
                   B.CreateAlignedLoad(Call->getType(),
                                       stateField(C, POPCORN_STATE_RESULT),
                                       Align(16), "result"));
    B.CreateBr(cast<BasicBlock>(R.Map[Group.front().Continue]));
    return Block;
  }
  // The entry has checked the number, so the largest part can be the default.
  SmallVector<ArrayRef<Site>> Parts = subgroups(Group, Done + Shared.size());
  const auto *Largest =
      max_element(Parts, [](auto A, auto B) { return A.size() < B.size(); });
  auto Enter = [&](ArrayRef<Site> Part) {
    return emitLoads(R, Part, Done + Shared.size(), Saved.end());
  };
  SwitchInst *Switch = B.CreateSwitch(R.Number, Enter(*Largest));
  for (const ArrayRef<Site> &Part : Parts) {
    if (&Part == Largest)
      continue;
    BasicBlock *Target = Enter(Part);
    for (const Site &S : Part)
      Switch->addCase(B.getInt32(S.Number), Target);
  }
  return Block;
}

Function *FunctionUnwinder::emitClone() {
  Resumption R;
  R.Clone = cloneForResuming(F, R.Map);
  IRBuilder<> B(BasicBlock::Create(C, "entry", R.Clone, &R.Clone->front()));
  R.Number = B.CreateZExt(
      B.CreateLoad(B.getInt16Ty(), addBytes(B, R.frame(), SiteOffset)),
      B.getInt32Ty(), "site");
  if (Land) {
    R.Values.add(R.Map[anchor()],
                 Record::load(B, B.getPtrTy(), R.frame(), HeaderSize));
    BasicBlock *Arrival = Land->getParent()->getTerminator()->getSuccessor(0);
    auto *Otherwise = BasicBlock::Create(C, "check", R.Clone);
    B.CreateCondBr(B.CreateICmpEQ(R.Number, B.getInt32(POPCORN_SITE_LONGJMP)),
                   cast<BasicBlock>(R.Map[Arrival]), Otherwise);
    B.SetInsertPoint(Otherwise);
  }
  Value *Valid = B.CreateICmpULT(B.CreateSub(R.Number, B.getInt32(1)),
                                 B.getInt32(Sites.size()));
  BasicBlock *Loads = emitLoads(R, Sites, 0, HeaderSize);
  B.CreateCondBr(Valid, Loads, fatalBlock(*R.Clone, "__popcorn_bad_site"));
  for (Value *V : SeldomUsed)
    R.Values.keepInMemory(R.Map[V]);
  R.Values.apply(*R.Clone);
  chooseOptimization(*R.Clone);
  return R.Clone;
}

void FunctionUnwinder::run() {
  EliminateUnreachableBlocks(F);
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (isSite(I))
      Calls.push_back(cast<CallInst>(&I));
  for (CallInst *Call : Calls) {
    dropPromises(*Call);
    if (isCallTo(*Call, PointMarker) || !needsNoFrame(*Call))
      addSite(*Call);
  }
  if (Sites.empty())
    return;

  if (Sites.size() > MostSites)
    refuse("it makes over " + Twine(MostSites) + " calls; split it");
  Type *Result = F.getReturnType();
  if (!Result->isVoidTy() &&
      F.getDataLayout().getTypeStoreSize(Result) > POPCORN_RESULT_SIZE)
    refuse("its result is too large; return it through a pointer");
  sinkAddresses(F);
  layOutFrames();

  // The table is not neutral, and no pointer leads to it. The linker puts the
  // entries of the functions that call setjmp() first.
  Type *Word = Type::getInt64Ty(C), *Offset = Type::getInt32Ty(C);
  auto *Entry =
      new GlobalVariable(*F.getParent(), Offset, true,
                         GlobalValue::PrivateLinkage, nullptr, "entry");
  Entry->setSection(Land ? ".rodata.popcorn_catchers"
                         : ".rodata.popcorn_resumes");
  emitSaves(Sites, 0, HeaderSize, emitExit(Entry));
  Entry->setInitializer(ConstantExpr::getTrunc(
      ConstantExpr::getSub(ConstantExpr::getPtrToInt(emitClone(), Word),
                           ConstantExpr::getPtrToInt(Entry, Word)),
      Offset));
}

void popcorn::buildUnwinding(Module &M) {
  SmallVector<Function *> Functions;
  for (Function &F : M) {
    if (F.hasFnAttribute(UnwindsAttribute))
      Functions.push_back(&F);
    else if (any_of(instructions(F), isSite))
      report_fatal_error("the callers of '" + F.getName() +
                         "' do not know that it unwinds");
  }
  Polls Polling;
  for (Function *F : Functions) {
    dropPromises(*F);
    if (!F->isDeclaration())
      FunctionUnwinder(*F, Polling).run();
  }
  Polling.emitNames(M);
}
