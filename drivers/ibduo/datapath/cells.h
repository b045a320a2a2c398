/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IBDUO_CELLS_H
#define _IBDUO_CELLS_H

#include <rdma/ib_verbs.h>

struct ibduo_cell_page {
	void *cpu;
	u64 dma;
};

/* An array of small buffers that stay mapped, made of single pages. */
struct ibduo_cells {
	struct ibduo_cell_page *pages;
	unsigned int nr_pages;
	unsigned int size;
	enum dma_data_direction direction;
};

int ibduo_cells_alloc(struct ibduo_cells *cells, struct ib_device *ibdev,
		      unsigned int count, unsigned int size,
		      enum dma_data_direction direction);
void ibduo_cells_free(struct ibduo_cells *cells, struct ib_device *ibdev);

static inline void *ibduo_cell(const struct ibduo_cells *cells, u32 index)
{
	unsigned int offset = index * cells->size;

	return cells->pages[offset >> PAGE_SHIFT].cpu + offset_in_page(offset);
}

static inline u64 ibduo_cell_dma(const struct ibduo_cells *cells, u32 index)
{
	unsigned int offset = index * cells->size;

	return cells->pages[offset >> PAGE_SHIFT].dma + offset_in_page(offset);
}

#endif /* _IBDUO_CELLS_H */
