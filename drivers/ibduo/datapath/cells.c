// SPDX-License-Identifier: GPL-2.0
/* Small buffers that stay mapped: headers, copied packets and GRHs. */

#include "cells.h"

/* @size is a power of two, so that no cell crosses a page. */
int ibduo_cells_alloc(struct ibduo_cells *cells, struct ib_device *ibdev,
		      unsigned int count, unsigned int size,
		      enum dma_data_direction direction)
{
	unsigned int wanted = DIV_ROUND_UP(count * size, PAGE_SIZE);

	cells->size = size;
	cells->direction = direction;
	cells->nr_pages = 0;
	cells->pages = kcalloc(wanted, sizeof(*cells->pages), GFP_KERNEL);
	if (!cells->pages)
		return -ENOMEM;

	while (cells->nr_pages < wanted) {
		struct ibduo_cell_page *page = &cells->pages[cells->nr_pages];

		page->cpu = (void *)get_zeroed_page(GFP_KERNEL);
		if (!page->cpu)
			goto free_cells;
		page->dma = ib_dma_map_single(ibdev, page->cpu, PAGE_SIZE,
					      direction);
		if (ib_dma_mapping_error(ibdev, page->dma)) {
			free_page((unsigned long)page->cpu);
			goto free_cells;
		}
		cells->nr_pages++;
	}
	return 0;

free_cells:
	ibduo_cells_free(cells, ibdev);
	return -ENOMEM;
}

void ibduo_cells_free(struct ibduo_cells *cells, struct ib_device *ibdev)
{
	while (cells->nr_pages) {
		struct ibduo_cell_page *page = &cells->pages[--cells->nr_pages];

		ib_dma_unmap_single(ibdev, page->dma, PAGE_SIZE,
				    cells->direction);
		free_page((unsigned long)page->cpu);
	}
	kfree(cells->pages);
	cells->pages = NULL;
}
