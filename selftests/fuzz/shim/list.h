/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SHIM_LIST_H
#define _SHIM_LIST_H

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	*node = (struct list_head){ head, head->prev };
	node->prev->next = node;
	head->prev = node;
}

static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	*node = (struct list_head){};
}

static inline void list_del_init(struct list_head *node)
{
	list_del(node);
	INIT_LIST_HEAD(node);
}

#define list_first_entry(head, type, member) container_of((head)->next, type, member)

/* @ahead only lends its type, so the loop's body cannot use it. */
#define list_for_each_entry_safe(entry, ahead, head, member)				\
	for (struct list_head *_head = (head), *_node = _head->next, *_next;		\
	     _next = _node->next, (entry) = container_of(_node, typeof(*(ahead)), member),	\
	     _node != _head; _node = _next)

#endif
