// SPDX-License-Identifier: GPL-2.0

#ifndef POPCORN_RESUMECLONE_H
#define POPCORN_RESUMECLONE_H

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace popcorn {

/// Copies \p F into a new "void F.resume(ptr)" that stores its result in the
/// thread's state. The copy has no way in yet: the caller adds an entry block.
llvm::Function *cloneForResuming(llvm::Function &F,
                                 llvm::ValueToValueMapTy &Map);

/// Spares the back end the work of optimizing \p Clone, unless a thread could
/// spend much time in it.
void chooseOptimization(llvm::Function &Clone);

} // namespace popcorn

#endif
