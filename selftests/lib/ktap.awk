# SPDX-License-Identifier: GPL-2.0
#
# Reads one test's KTAP and prints how many cases passed and failed. A skip is
# a failure. So is a missing plan, a wrong count, or an exit status (given as
# "status") that no failed case explains.

/^1\.\.[0-9]+/ {
	plans++
	planned = substr($1, 4) + 0
}

/^ok( |$)/ {
	if (toupper($0) ~ /# *(SKIP|TODO|XFAIL)/)
		failed++
	else
		passed++
}

/^not ok( |$)/ {
	failed++
}

END {
	if (plans != 1 || !planned || passed + failed != planned || (status && !failed))
		failed++
	print passed + 0, failed + 0
}
