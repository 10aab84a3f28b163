// SPDX-License-Identifier: GPL-2.0
//
// Chooses where a thread may stop to migrate, so that it never runs for long
// without passing a point, and marks each place with a call:
//
//   call void @__popcorn_point(i8 KIND)
//
// Program chooses the functions that have one on entry. Those also have one in
// each loop that could run on without meeting another. musl has them after its
// system calls only.

#include "Passes.h"
#include "Runtime.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace popcorn;

using Edges = SmallVector<std::pair<const BasicBlock *, const BasicBlock *>>;

/// An innermost loop with at most this many rounds needs no point.
static constexpr unsigned ShortLoop = 1024;

static void mark(BasicBlock::iterator Where, unsigned Kind) {
  IRBuilder<> B(&*Where);
  callRuntime(B, PointMarker, {B.getInt8(Kind)});
}

static Edges backEdges(const Function &F) {
  Edges Result;
  FindFunctionBackedges(F, Result);
  return Result;
}

namespace {

class LoopMarker {
public:
  LoopMarker(Function &F, const TargetLibraryInfoImpl &Library)
      : F(F), Dominators(F), Loops(Dominators), Assumptions(F),
        LibraryInfo(Library, &F),
        Evolution(F, LibraryInfo, Assumptions, Dominators, Loops) {}
  void run();

private:
  bool inEveryRound(const Loop &L, function_ref<bool(Instruction &)> Test);
  bool reachesPoint(const Instruction &I) const;
  bool isBounded(const Loop &L);

  Function &F;
  DominatorTree Dominators;
  LoopInfo Loops;
  AssumptionCache Assumptions;
  TargetLibraryInfo LibraryInfo;
  ScalarEvolution Evolution;
};

} // namespace

bool LoopMarker::inEveryRound(const Loop &L,
                              function_ref<bool(Instruction &)> Test) {
  SmallVector<BasicBlock *> Latches;
  L.getLoopLatches(Latches);
  return all_of(Latches, [&](BasicBlock *Latch) {
    for (DomTreeNode *Node = Dominators[Latch];
         Node && L.contains(Node->getBlock()); Node = Node->getIDom())
      if (any_of(*Node->getBlock(), Test))
        return true;
    return false;
  });
}

/// An indirect call does not count: it may go to musl.
bool LoopMarker::reachesPoint(const Instruction &I) const {
  const Function *Callee = directCallee(I);
  return isCallTo(I, PointMarker) ||
         (Callee && Callee->hasFnAttribute(EntryPointAttribute));
}

/// A loop that walks through memory ends when the memory does. These are the
/// loops that vectorize, which a point would prevent.
bool LoopMarker::isBounded(const Loop &L) {
  if (!L.isInnermost())
    return false;
  unsigned Rounds = Evolution.getSmallConstantMaxTripCount(&L);
  if (Rounds && Rounds <= ShortLoop)
    return true;
  return inEveryRound(L, [&](Instruction &I) {
    Value *Address = getLoadStorePointerOperand(&I);
    if (!Address)
      return false;
    const SCEV *Expression = Evolution.getSCEV(Address);
    const auto *Walk = dyn_cast<SCEVAddRecExpr>(Expression);
    return Walk && Walk->getLoop() == &L;
  });
}

void LoopMarker::run() {
  // Cycles with several ways in are not loops to LLVM.
  SmallPtrSet<const BasicBlock *, 4> Marked;
  for (auto [From, To] : backEdges(F))
    if (!Dominators.dominates(To, From) && Marked.insert(To).second)
      mark(const_cast<BasicBlock *>(To)->getFirstInsertionPt(),
           POPCORN_POINT_LOOP);

  SmallVector<Loop *, 4> Preorder = Loops.getLoopsInPreorder();
  for (Loop *L : reverse(Preorder))
    if (!isBounded(*L) &&
        !inEveryRound(*L, [&](Instruction &I) { return reachesPoint(I); }))
      mark(L->getHeader()->getFirstInsertionPt(), POPCORN_POINT_LOOP);
}

static void replaceSyscallMarkers(Module &M, bool WithPoints) {
  Function *Marker = M.getFunction(SyscallMarker);
  if (!Marker)
    return;
  for (User *U : make_early_inc_range(Marker->users())) {
    auto *Call = cast<CallInst>(U);
    if (WithPoints)
      mark(Call->getIterator(), POPCORN_POINT_SYSCALL);
    Call->eraseFromParent();
  }
  Marker->eraseFromParent();
}

void popcorn::placeMigrationPoints(Module &M) {
  replaceSyscallMarkers(M, true);

  TargetLibraryInfoImpl Library{Triple(M.getTargetTriple())};
  for (Function &F : M) {
    if (F.isDeclaration() || !F.hasFnAttribute(EntryPointAttribute))
      continue;
    LoopMarker(F, Library).run();
    mark(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), POPCORN_POINT_ENTRY);
  }
}

void popcorn::dropMigrationPoints(Module &M) {
  replaceSyscallMarkers(M, false);
}
