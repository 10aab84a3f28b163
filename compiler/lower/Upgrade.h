// SPDX-License-Identifier: GPL-2.0
//
// Release 0.1 compiled for LLVM's unified LTO, and left to the link what the
// plugin now does in clang. Its objects and archives still link.

#ifndef POPCORN_UPGRADE_H
#define POPCORN_UPGRADE_H

#include "llvm/Support/MemoryBuffer.h"

namespace popcorn {

/// The bitcode as clang would write it now, or null if it is that already.
std::unique_ptr<llvm::MemoryBuffer> upgrade(llvm::MemoryBufferRef Bitcode);

} // namespace popcorn

#endif
