//! A stand-in for the kubelet. No container runs: each new pod is declared ready or, if it is not
//! meant to restart, finished. One with `broken` in an image's name crashes instead.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use cuechart_apply::{Client, Connection};
use cuechart_data::Node;
use serde_json::json;

pub struct Kubelet {
    is_stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Kubelet {
    pub fn start(kubeconfig: &Path) -> Result<Kubelet> {
        let client = Client::new(&Connection { kubeconfig: Some(kubeconfig.into()), context: None })?;
        let is_stopping = Arc::new(AtomicBool::new(false));
        let stop = is_stopping.clone();
        let thread = std::thread::spawn(move || {
            while !stop.load(Ordering::Relaxed) {
                for pod in
                    client.list("/api/v1/pods", "fieldSelector=status.phase%3DPending").unwrap_or_default()
                {
                    // A pod may be gone by now; one that is still pending comes up again.
                    let _ = settle(&client, &pod);
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        Ok(Kubelet { is_stopping, thread: Some(thread) })
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn settle(client: &Client, pod: &Node) -> Result<()> {
    let containers = pod.get_in(&["spec", "containers"]).and_then(|list| list.as_list()).unwrap_or_default();
    let is_broken = containers
        .iter()
        .any(|container| container.str_in(&["image"]).is_some_and(|image| image.contains("broken")));
    let (phase, state) = match (pod.str_in(&["spec", "restartPolicy"]), is_broken) {
        (Some("Always"), false) => ("Running", json!({"running": {}})),
        (Some("Always"), true) => ("Running", json!({"waiting": {"reason": "CrashLoopBackOff"}})),
        (_, false) => ("Succeeded", json!({"terminated": {"exitCode": 0, "reason": "Completed"}})),
        (_, true) => ("Failed", json!({"terminated": {"exitCode": 1, "reason": "Error"}})),
    };
    let is_ready = state.get("running").is_some();
    let statuses = containers.iter().map(|container| {
        json!({"name": container.get("name"), "image": container.get("image"), "imageID": "", "restartCount": 0, "ready": is_ready, "state": state})
    });
    let [namespace, name, created] =
        ["namespace", "name", "creationTimestamp"].map(|key| pod.str_in(&["metadata", key]).unwrap_or(""));
    let status = json!({"status": {
        "phase": phase,
        "conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": created}],
        "containerStatuses": statuses.collect::<Vec<_>>(),
    }});
    client.merge(
        &format!("/api/v1/namespaces/{namespace}/pods/{name}/status"),
        &serde_json::from_value(status)?,
    )?;
    Ok(())
}
