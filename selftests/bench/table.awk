# SPDX-License-Identifier: GPL-2.0
#
# Turns "driver row value" samples into a table of medians, drivers across.

function median(driver, row,    count, sorted, i, j, value)
{
	count = samples[driver, row]
	for (i = 1; i <= count; i++) {
		value = sample[driver, row, i]
		for (j = i; j > 1 && sorted[j - 1] > value; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = value
	}
	return (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2
}

function print_row(title, row, format, divisor,    i)
{
	if (!(row in measured))
		return
	printf TITLE, title
	for (i = 1; i <= columns; i++)
		if ((drivers[i], row) in samples)
			printf CELL, sprintf(format, median(drivers[i], row) / divisor)
		else
			printf CELL, "-"
	print ""
}

# A name such as "stock-connected" takes two lines.
function print_heading(part,    i, words)
{
	printf TITLE, ""
	for (i = 1; i <= columns; i++) {
		split(drivers[i], words, "-")
		printf CELL, words[part]
	}
	print ""
}

BEGIN {
	TITLE = "%-33s"
	CELL = "%11s"
}

{
	if (!($1 in known))
		drivers[++columns] = $1
	known[$1]
	measured[$2]
	sample[$1, $2, ++samples[$1, $2]] = $3 + 0
}

END {
	print_heading(1)
	print_heading(2)
	print_row("TCP, bytes/instruction", "tcp", "%.3f", 1)
	if (("stock", "tcp") in samples)
		print_row("  against stock's default", "tcp", "%.2fx", median("stock", "tcp"))
	print_row("64-byte UDP, instructions/packet", "udp", "%.0f", 1)
	print_row("Round trip, instructions", "latency", "%.0f", 1)
	print_row("Idle interface, MiB", "memory", "%.1f", 1024)
	print_row("Idle child, MiB", "child-memory-256", "%.2f", 1024)
	split("create raise delete", steps)
	for (step = 1; step <= 3; step++)
		for (count = 32; count <= 256; count *= 8)
			print_row("Child, ms to " steps[step] " 1 of " count,
				  steps[step] "-" count, "%.2f", 1000)
}
