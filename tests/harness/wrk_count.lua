-- SPDX-License-Identifier: GPL-2.0
-- Ends a run of wrk with one thread after as many answers as the first argument says. If the
-- second is above 1, it asks for that many pages in turn, each with four digits after the path.

local ffi = require("ffi")
ffi.cdef("int getpid(void); int kill(int, int);")

local SIGINT = 2
local left

function init(args)
	local pages, requests, at = tonumber(args[2]), {}, 0

	left = tonumber(args[1])
	for page = 1, pages do
		requests[page] = wrk.format(nil, wrk.path .. (pages > 1 and ("%04d"):format(page) or ""))
	end
	request = function()
		at = at % pages + 1
		return requests[at]
	end
end

function response()
	left = left - 1
	if left == 0 then
		wrk.thread:stop()
		-- The main thread would sleep for the rest of the run's duration.
		ffi.C.kill(ffi.C.getpid(), SIGINT)
	end
end
