// SPDX-License-Identifier: GPL-2.0
/* A devlink instance for each port, with the tunables as its parameters. */

#include <linux/auxiliary_bus.h>
#include <linux/idr.h>

#include "conn/timing.h"
#include "devlink.h"

struct ibduo_devlink {
	struct ibduo_port *port;
	/* The adapter's own driver has the instance on its PCI device. */
	struct auxiliary_device *aux;
	struct devlink_health_reporter *reporter;
};

static DEFINE_IDA(ibduo_devlink_ids);
static atomic_t ibduo_aux_devices;

static const struct ibduo_range {
	u32 least;
	u32 most;
	const char *error;
} ibduo_ranges[IBDUO_TUNABLES] = {
	[IBDUO_RNR_TIMER_US] = {
		1, IBDUO_RNR_TIMER_MAX_US, "rnr_timer_us is 1 to 655360"
	},
	[IBDUO_RNR_RETRY] = {
		0, IBDUO_RNR_RETRY_FOREVER, "rnr_retry is 0 to 6, or 7 for no limit"
	},
	[IBDUO_RETRY_COUNT] = { 0, IBDUO_RETRY_MAX, "retry_count is 0 to 7" },
	[IBDUO_PACKET_LIFETIME_US] = {
		0, 60000000,
		"packet_lifetime_us is 1 to 60000000, or 0 for the fabric's value"
	},
	[IBDUO_CONNECT_TIMEOUT_MS] = {
		50, 600000, "connect_timeout_ms is 50 to 600000"
	},
	[IBDUO_STALL_TIMEOUT_MS] = {
		50, 600000, "stall_timeout_ms is 50 to 600000"
	},
	[IBDUO_MAX_CONNECTIONS] = { 1, 32768, "max_connections is 1 to 32768" },
	[IBDUO_TRAFFIC_CLASS] = { 0, U8_MAX, "traffic_class is 0 to 255" },
};

#define IBDUO_PARAM_BASE (DEVLINK_PARAM_GENERIC_ID_MAX + 1)

static int ibduo_param_get(struct devlink *devlink, u32 id,
			   struct devlink_param_gset_ctx *ctx)
{
	struct ibduo_devlink *priv = devlink_priv(devlink);

	ibduo_owner_lock(&priv->port->owner);
	ctx->val.vu32 = priv->port->conns.tunables[id - IBDUO_PARAM_BASE];
	ibduo_owner_unlock(&priv->port->owner);
	return 0;
}

static int ibduo_param_set(struct devlink *devlink, u32 id,
			   IBDUO_DEVLINK_SET_CTX)
{
	struct ibduo_devlink *priv = devlink_priv(devlink);

	ibduo_owner_lock(&priv->port->owner);
	ibduo_port_tune(priv->port, id - IBDUO_PARAM_BASE, ctx->val.vu32);
	ibduo_owner_unlock(&priv->port->owner);
	return 0;
}

static int ibduo_param_validate(struct devlink *devlink, u32 id,
				union devlink_param_value value,
				struct netlink_ext_ack *extack)
{
	const struct ibduo_range *range = &ibduo_ranges[id - IBDUO_PARAM_BASE];

	if (value.vu32 >= range->least && value.vu32 <= range->most)
		return 0;
	/* NL_SET_ERR_MSG() takes only a literal. */
	if (extack)
		extack->_msg = range->error;
	return -ERANGE;
}

#define IBDUO_PARAM(tunable, name)					\
	DEVLINK_PARAM_DRIVER(IBDUO_PARAM_BASE + (tunable), name,	\
			     DEVLINK_PARAM_TYPE_U32,			\
			     BIT(DEVLINK_PARAM_CMODE_RUNTIME),		\
			     ibduo_param_get, ibduo_param_set,		\
			     ibduo_param_validate)

static const struct devlink_param ibduo_params[] = {
	IBDUO_PARAM(IBDUO_RNR_TIMER_US, "rnr_timer_us"),
	IBDUO_PARAM(IBDUO_RNR_RETRY, "rnr_retry"),
	IBDUO_PARAM(IBDUO_RETRY_COUNT, "retry_count"),
	IBDUO_PARAM(IBDUO_PACKET_LIFETIME_US, "packet_lifetime_us"),
	IBDUO_PARAM(IBDUO_CONNECT_TIMEOUT_MS, "connect_timeout_ms"),
	IBDUO_PARAM(IBDUO_STALL_TIMEOUT_MS, "stall_timeout_ms"),
	IBDUO_PARAM(IBDUO_MAX_CONNECTIONS, "max_connections"),
	IBDUO_PARAM(IBDUO_TRAFFIC_CLASS, "traffic_class"),
};

/* On InfiniBand the broadcast group sets the traffic class. */
static size_t ibduo_param_count(const struct ibduo_adapter_port *aport)
{
	return ibduo_port_is_roce(&aport->port) ? IBDUO_TUNABLES :
						  IBDUO_TRAFFIC_CLASS;
}

static const struct devlink_ops ibduo_devlink_ops;

static void ibduo_aux_release(struct device *device)
{
	kfree(to_auxiliary_dev(device));
	if (atomic_dec_and_test(&ibduo_aux_devices))
		wake_up_var(&ibduo_aux_devices);
}

/* devlink lets go of a device some time after the instance is freed. */
void ibduo_devlinks_exit(void)
{
	wait_var_event(&ibduo_aux_devices, !atomic_read(&ibduo_aux_devices));
}

static struct auxiliary_device *ibduo_aux_add(struct ib_device *ibdev)
{
	struct auxiliary_device *aux = kzalloc(sizeof(*aux), GFP_KERNEL);
	int id, err;

	if (!aux)
		return ERR_PTR(-ENOMEM);
	id = ida_alloc(&ibduo_devlink_ids, GFP_KERNEL);
	if (id < 0) {
		kfree(aux);
		return ERR_PTR(id);
	}

	aux->name = "port";
	aux->id = id;
	aux->dev.parent = &ibdev->dev;
	aux->dev.release = ibduo_aux_release;
	err = auxiliary_device_init(aux);
	if (err) {
		kfree(aux);
		goto free_id;
	}
	atomic_inc(&ibduo_aux_devices);
	err = auxiliary_device_add(aux);
	if (!err)
		return aux;

	auxiliary_device_uninit(aux);
free_id:
	ida_free(&ibduo_devlink_ids, id);
	return ERR_PTR(err);
}

static void ibduo_aux_remove(struct auxiliary_device *aux)
{
	auxiliary_device_delete(aux);
	ida_free(&ibduo_devlink_ids, aux->id);
	auxiliary_device_uninit(aux);
}

/* The instance stays in the initial namespace, wherever the interfaces go. */
int ibduo_devlink_add(struct ibduo_adapter_port *aport)
{
	struct auxiliary_device *aux = ibduo_aux_add(aport->port.ibdev);
	struct ibduo_devlink *priv;
	struct devlink *devlink;
	int err = -ENOMEM;

	if (IS_ERR(aux))
		return PTR_ERR(aux);
	devlink = devlink_alloc(&ibduo_devlink_ops, sizeof(*priv), &aux->dev);
	if (!devlink)
		goto remove_aux;
	priv = devlink_priv(devlink);
	priv->port = &aport->port;
	priv->aux = aux;

	err = devlink_params_register(devlink, ibduo_params,
				      ibduo_param_count(aport));
	if (err)
		goto free_devlink;
	priv->reporter = devlink_health_reporter_create(devlink,
							&ibduo_reporter_ops, 0,
							priv->port);
	err = PTR_ERR_OR_ZERO(priv->reporter);
	if (err)
		goto unregister_params;

	devlink_register(devlink);
	aport->devlink = priv;
	return 0;

unregister_params:
	devlink_params_unregister(devlink, ibduo_params,
				  ibduo_param_count(aport));
free_devlink:
	devlink_free(devlink);
remove_aux:
	ibduo_aux_remove(aux);
	return err;
}

void ibduo_devlink_remove(struct ibduo_adapter_port *aport)
{
	struct devlink *devlink = priv_to_devlink(aport->devlink);
	struct auxiliary_device *aux = aport->devlink->aux;

	devlink_unregister(devlink);
	devlink_health_reporter_destroy(aport->devlink->reporter);
	devlink_params_unregister(devlink, ibduo_params,
				  ibduo_param_count(aport));
	devlink_free(devlink);
	ibduo_aux_remove(aux);
}

struct device *ibduo_devlink_device(struct ibduo_adapter_port *aport)
{
	return &aport->devlink->aux->dev;
}
