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

/// Which functions may return early, because the thread is unwinding.
class Unwinders {
public:
  explicit Unwinders(Module &M);
  bool contains(const Function &F) const { return Set.contains(&F); }
  bool isSite(const Instruction &I) const;

private:
  SmallPtrSet<const Function *, 32> Set;
};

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
  FunctionUnwinder(Function &F, const Unwinders &Unwinding, Polls &Polling);
  /// Returns the clone, or null if the function never has a frame to save.
  Function *run(uint32_t Index);

private:
  bool needsNoFrame(CallInst &Call);
  void addSite(CallInst &Call);
  void layOutFrames();
  BasicBlock *emitExit(uint32_t Index);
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
  const Unwinders &Unwinding;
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

static bool isIndirectCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && !Call->isInlineAsm() && !directCallee(I);
}

Unwinders::Unwinders(Module &M) {
  const Function *Marker = M.getFunction(PointMarker);
  if (!Marker)
    return;
  SmallVector<const Function *> Work{Marker};
  for (const Function &F : M)
    if (any_of(instructions(F), isIndirectCall))
      Work.push_back(&F);
  while (!Work.empty()) {
    const Function *F = Work.pop_back_val();
    if (Set.insert(F).second)
      for (const User *U : F->users())
        if (const auto *I = dyn_cast<Instruction>(U);
            I && directCallee(*I) == F)
          Work.push_back(I->getFunction());
  }
}

bool Unwinders::isSite(const Instruction &I) const {
  return isIndirectCall(I) || Set.contains(directCallee(I));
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

FunctionUnwinder::FunctionUnwinder(Function &F, const Unwinders &Unwinding,
                                   Polls &Polling)
    : F(F), C(F.getContext()), Unwinding(Unwinding), Polling(Polling),
      Land(findLand(F)) {}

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

/// The block that completes a frame and returns.
BasicBlock *FunctionUnwinder::emitExit(uint32_t Index) {
  IRBuilder<> B(BasicBlock::Create(C, "unwind", &F));
  storeState(B, B.getInt8(1), POPCORN_STATE_UNWINDING);
  Value *Cursor = loadState(B, B.getPtrTy(), POPCORN_STATE_SAVE_CURSOR);
  B.CreateStore(B.getInt32(Index), Cursor, /*isVolatile=*/true);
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

Function *FunctionUnwinder::run(uint32_t Index) {
  EliminateUnreachableBlocks(F);
  dropPromises(F);
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (Unwinding.isSite(I))
      Calls.push_back(cast<CallInst>(&I));
  for (CallInst *Call : Calls) {
    dropPromises(*Call);
    if (isCallTo(*Call, PointMarker) || !needsNoFrame(*Call))
      addSite(*Call);
  }
  if (Sites.empty())
    return nullptr;

  if (Sites.size() > MostSites)
    refuse("it makes over " + Twine(MostSites) + " calls; split it");
  Type *Result = F.getReturnType();
  if (!Result->isVoidTy() &&
      F.getDataLayout().getTypeStoreSize(Result) > POPCORN_RESULT_SIZE)
    refuse("its result is too large; return it through a pointer");
  sinkAddresses(F);
  layOutFrames();
  emitSaves(Sites, 0, HeaderSize, emitExit(Index));
  return emitClone();
}

/// The table has no section, so it is not neutral, and no pointer leads to it.
static void emitTable(Module &M, ArrayRef<Function *> Clones,
                      uint32_t Catchers) {
  IRBuilder<> B(M.getContext());
  auto Define = [&](Type *Ty, Constant *Value, StringRef Name) {
    auto *G = new GlobalVariable(M, Ty, true, GlobalValue::ExternalLinkage,
                                 Value, Name);
    G->setVisibility(GlobalValue::HiddenVisibility);
    return G;
  };
  auto *Ty = ArrayType::get(B.getInt32Ty(), Clones.size());
  GlobalVariable *Table = Define(Ty, nullptr, "__popcorn_resume_table");
  SmallVector<Constant *> Offsets;
  for (Function *Clone : Clones)
    Offsets.push_back(ConstantExpr::getTrunc(
        ConstantExpr::getSub(ConstantExpr::getPtrToInt(Clone, B.getInt64Ty()),
                             ConstantExpr::getPtrToInt(Table, B.getInt64Ty())),
        B.getInt32Ty()));
  Table->setInitializer(ConstantArray::get(Ty, Offsets));
  Define(B.getInt32Ty(), B.getInt32(Clones.size()), "__popcorn_resume_count");
  Define(B.getInt32Ty(), B.getInt32(Catchers), "__popcorn_catcher_count");
}

void popcorn::buildUnwinding(Module &M) {
  Unwinders Unwinding(M);
  for (StringRef Name : BlockFunctions)
    if (Function *F = M.getFunction(Name); F && Unwinding.contains(*F))
      M.getContext().emitError(
          "the program's own '" + Name +
          "' makes a system call or an indirect call, which code that the "
          "compiler may call from anywhere must not; rename it");

  SmallVector<Function *> Functions, Clones;
  for (Function &F : M)
    if (!F.isDeclaration() && Unwinding.contains(F))
      Functions.push_back(&F);
  std::stable_partition(Functions.begin(), Functions.end(),
                        [](Function *F) { return findLand(*F); });
  uint32_t Catchers = 0;
  Polls Polling;
  for (Function *F : Functions) {
    FunctionUnwinder Unwinder(*F, Unwinding, Polling);
    if (Function *Clone = Unwinder.run(Clones.size())) {
      Clones.push_back(Clone);
      Catchers += findLand(*F) != nullptr;
    }
  }
  emitTable(M, Clones, Catchers);
  Polling.emitNames(M);
}
