#include "retainers/handover.h"

#include "os/lock.h"

static struct waiting_list {
	struct lock lock;
	struct handover *first;
} list;

void handover_begin(struct handover *handover)
{
	if (!lock_take(&list.lock))
		return;
	handover->link = &list.first;
	handover->next = list.first;
	if (list.first)
		list.first->link = &handover->next;
	list.first = handover;
	lock_release(&list.lock);
}

bool handover_end(struct handover *handover)
{
	if (!handover->link)
		return true;
	if (!lock_take(&list.lock))
		return false;
	*handover->link = handover->next;
	if (handover->next)
		handover->next->link = handover->link;
	lock_release(&list.lock);
	return true;
}

const struct handover *handover_first(void)
{
	return list.first;
}

void handover_forget(void)
{
	list = (struct waiting_list){};
}
