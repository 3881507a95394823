#include "server/peer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

/* Asks for the socket whose addresses mirror ours; see sock_diag(7). */
static bool describe_socket(const struct sockaddr_in *own, const struct sockaddr_in *other,
                            struct inet_diag_msg *description)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {sizeof request, SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
        {AF_INET, IPPROTO_TCP, .idiag_states = ~0U,
         .id = {other->sin_port, own->sin_port, .idiag_src = {other->sin_addr.s_addr},
                .idiag_dst = {own->sin_addr.s_addr},
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0) return false;
    bool ok = send(kernel, &request, sizeof request, 0) == sizeof request &&
              recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply &&
              reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    *description = reply.body;
    return ok;
}

bool peer_find_user(int connection, uid_t *user)
{
    struct sockaddr_in own = {0}, other = {0};
    struct inet_diag_msg description;
    if (getsockname(connection, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0 ||
        getpeername(connection, (struct sockaddr *)&other, &(socklen_t){sizeof other}) != 0 ||
        other.sin_family != AF_INET || !describe_socket(&own, &other, &description))
        return false;
    *user = description.idiag_uid;
    /* A socket that has been closed reads as root's, and one that is gone as any listener's. */
    return description.idiag_state == TCP_ESTABLISHED && description.idiag_inode;
}
